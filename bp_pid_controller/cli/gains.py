"""`bp-pid gains`."""

import json
import math
from argparse import Namespace

from bp_core.errors import InputError
from bp_core.files import refuse_overwriting
from bp_pid_controller.cli import output
from bp_pid_controller.control.validation import validate_number
from bp_pid_controller.ros.controller.state_file import SavedJoint, read_state
from bp_pid_controller.sim.fixed_gains import LoopDesign, design_loop

MIN_CONFIDENCE = 0.5  # below it the node's model is still mostly its prior


def main(options: Namespace) -> None:
    refuse_overwriting(options.state, options.yaml)
    joints = read_state(options.state)
    if options.joint:
        if options.joint not in joints:
            raise InputError(f"{options.state} has the joints {', '.join(joints)} only")
        joints = {options.joint: joints[options.joint]}
    longest_period = max((joint.period for joint in joints.values()), default=0.0)
    if not 0.0 < longest_period < math.inf:
        raise InputError(f"{options.state} holds nothing learned: the node got no feedback")
    rate = options.loop_rate or max(round(1.0 / longest_period), 1)
    designs = {name: _design_for_joint(name, joint, 1.0 / rate) for name, joint in joints.items()}

    if options.json:
        result = {name: output.serialize_design(design, rate) for name, design in designs.items()}
        print(json.dumps(result, indent=2))
    else:
        print(f"Read {options.state}:")
        for name, joint in joints.items():
            print(f"  {name}: {_describe_model(joint)}")
        for name, design in designs.items():
            print(f"Fixed gains for {name} in firmware, in a loop at {rate:g} Hz:")
            print("\n".join(output.format_firmware_gains(design, 1.0 / rate, "rad/s")))
    output.export_yaml(options, designs, 1.0 / rate)


def _design_for_joint(name: str, joint: SavedJoint, period: float) -> LoopDesign:
    """Use the identified model, since the node's gains assume its observer and predictor."""
    max_command, motor = (
        validate_number("max_command", joint.settings.get("max_command")),
        joint.motor,
    )
    if motor is None:
        tuner = joint.settings.get("tuner")
        raise InputError(f"{name} ran the tuner {tuner}, which learns no model: run it with bp")
    if not motor.confidence >= MIN_CONFIDENCE:
        raise InputError(
            f"too little is known of {name} (confidence {motor.confidence:.2f} is below "
            f"{MIN_CONFIDENCE}): run it through a few steps of speed"
        )
    return design_loop(
        validate_number("acceleration", motor.acceleration),
        validate_number("time_constant", min(motor.time_constant, 1e9)),
        validate_number("delay", motor.delay, may_be_zero=True),
        period=period,
        noise=validate_number("noise", motor.noise, may_be_zero=True),
        max_command=max_command,
    )


def _describe_model(joint: SavedJoint) -> str:
    motor = joint.motor
    assert motor  # `_design_for_joint` has checked it
    return (
        f"{motor.acceleration:.4g} rad/s2 per unit of command, time constant "
        f"{motor.time_constant * 1e3:.1f} ms, delay {motor.delay * 1e3:.1f} ms, "
        f"confidence {motor.confidence:.2f}"
    )
