"""Output that several subcommands share."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from bp_core.files import atomic_write, get_plot_format
from bp_pid_controller.sim.fixed_gains import LoopDesign, format_ros2_control_yaml

HUMBLE_NOTE = (
    "Humble ignores u_clamp_max and u_clamp_min, so its output is not limited, and ignores\n"
    "feedforward_gain until the service /speed_pid/set_feedforward_control is called with true."
)


def choose_plot_path(options: Namespace, default: str) -> Path | None:
    if options.plot:
        get_plot_format(options.plot)
        return options.plot
    return None if options.no_plot or options.json else Path(default)


def report_saved_file(path: Path) -> None:
    sys.stdout.flush()
    print(f"wrote {path}", file=sys.stderr)


def format_firmware_gains(design: LoopDesign, period: float, speed_unit: str) -> list[str]:
    kp, ki, kd = design.gains
    low, high = design.limits
    limits = f"+-{high:g}" if low == -high else f"{low:g}..{high:g}"
    lines = [
        f"  kp  {kp:<11.4g}command per {speed_unit}",
        f"  ki  {ki:<11.4g}the same, per second; {ki * period:.4g} per sample",
        f"  kd  {kd:.4g}",
        f"  kf  {design.feedforward_gain:<11.4g}optional feedforward from the setpoint; "
        f"with it, use ki {design.feedforward_ki:.4g}",
        f"  Limit the command, and the integral term, to {limits}.",
    ]
    return lines + [f"  Then add the neutral, {design.neutral:g}."] * bool(design.neutral)


def serialize_design(design: LoopDesign, rate: float) -> dict[str, Any]:
    return {
        "gains": design.gains._asdict(),
        "feedforward_gain": design.feedforward_gain,
        "feedforward_ki": design.feedforward_ki,
        "max_command": max(map(abs, design.limits)),
        "loop_rate": rate,
    }


def export_yaml(options: Namespace, designs: dict[str, LoopDesign], period: float) -> None:
    """Write ros2_control's parameters to `options.yaml`, or else print them."""
    notes = HUMBLE_NOTE.splitlines()
    for neutral in {design.neutral for design in designs.values()} - {0.0}:
        notes.append(f"The hardware interface must add the neutral, {neutral:g}, to the command.")
    text = "".join(f"# {note}\n" for note in notes)
    text += format_ros2_control_yaml(designs, period, options.interface)
    if options.yaml:
        with atomic_write(options.yaml) as file:
            file.write(text)
        report_saved_file(options.yaml)
        print("\n".join(notes), file=sys.stderr)
    elif not options.json:
        print("\n# For ros2_control, with speed in rad/s (--yaml FILE saves this):")
        print(text, end="")
