"""BpPid with a healthy motor: bad input, limits, units, stopping and stored state."""

import copy
import json
import math

import numpy as np
import pytest

from bp_core.errors import InputError
from bp_pid_controller import TUNERS, BpPid
from support.closed_loop import (
    LAW_TUNERS,
    TORQUE_DRIVE,
    ClosedLoopFixture,
    create_pid,
    define_encoder,
)

each_law = pytest.mark.parametrize("tuner", LAW_TUNERS)
each_tuner = pytest.mark.parametrize("tuner", TUNERS)


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [
        *(({"max_speed": bad}, "max_speed") for bad in (0, -1, math.nan, math.inf, "30", True)),
        ({"max_command": 0.0}, "max_command"),
        ({"tuner": "best"}, "bp-frozen"),
        ({"tuner": "fixed"}, "kp or ki"),
        ({"tuner": "fixed", "kp": 1, "kd": -1}, "kd"),
        ({"kp": 1.0}, "fixed"),
        ({"speed_limit": 0.0}, "speed_limit"),
        ({"max_acceleration": math.nan}, "max_acceleration"),
        ({"max_braking_command": -0.1}, "max_braking_command"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, expected_text):
    with pytest.raises(InputError, match=expected_text):
        BpPid(**{"max_speed": 30.0} | settings)


@each_tuner
def test_units_change_nothing(tuner):
    gains = {"kp": 0.8 * 256 / 4096, "ki": 6.0 * 256 / 4096} if tuner == "fixed" else {}
    scaled = BpPid(4096, np.float32(256), tuner, **gains)
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01))
    for _ in range(100):
        command = scaled.step(2048, np.float64(loop.measurement * 4096), 0.01)
        assert type(command) is float
        assert command == pytest.approx(256 * loop.run(0.01, 0.5).command)
    assert scaled.gains == pytest.approx([gain * 256 / 4096 for gain in loop.pid.gains])


@each_law
def test_command_and_learn_make_a_step_even_if_learn_is_forgotten(tuner):
    loop, split = ClosedLoopFixture(create_pid(tuner)), create_pid(tuner)
    for index in range(50):
        assert split.command(0.5, loop.measurement, 0.01) == loop.run(0.01, 0.5).command
        for _ in range(index % 3):
            split.learn()


@each_law
@pytest.mark.parametrize("sensor", [{}, define_encoder(0.02), {"speed_noise": 0.01}])
def test_the_command_reaches_zero_at_standstill_despite_friction(tuner, sensor):
    loop = ClosedLoopFixture(
        create_pid(tuner), coulomb_friction=0.3, static_friction=0.45, **sensor
    )
    loop.run(2.0, 0.3).run(3.0, 0.0).run(2.0, 0.0)
    assert not loop.commands.any()
    assert loop.run(2.0, 0.3).settled_speed == pytest.approx(0.3, abs=0.01)


@each_law
@pytest.mark.parametrize("sensor", [{}, define_encoder(0.02), {"speed_noise": 0.01}])
def test_a_zero_setpoint_holds_a_load(tuner, sensor):
    loop = ClosedLoopFixture(create_pid(tuner), load_torque=0.3, coulomb_friction=0.05, **sensor)
    loop.run(3.0, 0.0).run(6.0, 0.0)
    assert loop.commands.mean() > 0.2
    assert abs(loop.speeds.mean()) < 0.004


@each_law
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf])
def test_non_finite_input_reaches_neither_the_command_nor_the_weights(tuner, bad):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.005)).run(2.0, 0.5)
    for duration, setpoint, sensor in [(0.1, bad, None), (0.1, 0.5, lambda _: bad)]:
        assert loop.run(duration, setpoint, sensor).speeds == pytest.approx(0.5, abs=0.02)
    assert loop.pid.warning
    assert math.isfinite(loop.pid.step(0.5, 0.5, bad))
    json.dumps(loop.pid.snapshot(), allow_nan=False)
    assert loop.run(2.5, 0.2).settled_speed == pytest.approx(0.2, abs=0.01)


@each_law
def test_a_second_of_nan_pauses_and_tracking_resumes(tuner):
    loop = ClosedLoopFixture(create_pid(tuner)).run(1.0, 0.5).run(1.0, 0.5, lambda _: math.nan)
    assert loop.command == 0.0
    assert loop.run(2.0, 0.5).settled_speed == pytest.approx(0.5, abs=0.01)
    assert loop.run(2.5, math.nan).settled_speed == pytest.approx(0.0, abs=0.01)


@each_law
@pytest.mark.parametrize("intervals", [[0.0, 1e-6, 1e-6], [-100.0], [1e-300], [3600.0], [0.2]])
def test_invalid_intervals_cause_no_dropout_and_no_spike(tuner, intervals):
    loop = ClosedLoopFixture(create_pid(tuner, **{"kd": 0.01} if tuner == "fixed" else {})).run(
        2.0, 0.5
    )
    for dt in intervals:
        assert loop.pid.step(0.5, loop.measurement + 0.002, dt) == pytest.approx(0.5, abs=0.1)
    assert loop.run(0.5, 0.5).speeds == pytest.approx(0.5, abs=0.02)


def test_a_stopped_clock_ends_in_a_zero_command():
    pid = ClosedLoopFixture(create_pid()).run(1.0, 0.5).pid
    assert [pid.step(0.5, 0.5, 0.0) for _ in range(60)][-1] == 0.0
    assert "dt" in pid.warning


@each_law
def test_speed_and_acceleration_limits(tuner):
    loop = ClosedLoopFixture(create_pid(tuner, speed_limit=0.6, max_acceleration=0.5)).run(3.0, 5.0)
    assert loop.speeds.max() < 0.63
    assert loop.settled_speed == pytest.approx(0.6, abs=0.01)
    assert loop.speeds[79] - loop.speeds[29] == pytest.approx(0.25, abs=0.03)
    assert np.diff(loop.run(2.0, -0.6).speeds[::20]).min() > -0.13


@each_law
@pytest.mark.parametrize("limits", [{}, {"speed_limit": 0.8, "max_acceleration": 2.0}])
def test_repeated_transfers_do_not_accumulate_speed(tuner, limits):
    loop = ClosedLoopFixture(
        create_pid(tuner, **limits), 100, 0.3, supply_voltage=5.0, **TORQUE_DRIVE
    )
    for _ in range(20):
        overspeed_threshold = 1.2 * limits.get("speed_limit", 1.0) + 0.05
        before = loop.measurement
        loop.run(0.01, 0.5)
        assert before <= overspeed_threshold or loop.command <= 0.0
        assert loop.run(0.07, 0.5).speeds.max() < 1.4
        loop.run_open_loop(0.0, 0.3).pid.pause()


@each_law
@pytest.mark.parametrize("braking", [0.0, 0.15])
def test_drive_against_the_motion_is_limited(tuner, braking):
    loop = (
        ClosedLoopFixture(create_pid(tuner, max_braking_command=braking))
        .run(1.5, 0.8)
        .run(2.5, -0.8)
    )
    assert loop.commands[1:][loop.speeds[:-1] > 0.05].min() >= -braking
    assert loop.settled_speed == pytest.approx(-0.8, abs=0.01)


@each_tuner
def test_a_snapshot_survives_json_and_forget_drops_it(tuner):
    pid, fresh = (
        ClosedLoopFixture(create_pid(tuner)).run(1.0, 0.5).run(1.0, -0.2).pid,
        create_pid(tuner),
    )
    blank, snapshot = fresh.snapshot(), json.loads(json.dumps(pid.snapshot()))
    assert snapshot != blank
    fresh.restore(snapshot)
    assert fresh.snapshot()["learned"].get("weights") == snapshot["learned"].get("weights")
    if pid.motor:
        assert fresh.motor.acceleration == pytest.approx(pid.motor.acceleration)
    pid.forget()
    assert pid.snapshot() == blank


@pytest.mark.parametrize("tuner", ["bp", "textbook", "neuron"])
@pytest.mark.parametrize(
    ("corrupt", "expected_text"),
    [
        (lambda saved: [], "corrupt"),
        (lambda saved: saved | {"format": 99}, "format 99"),
        (lambda saved: saved | {"learned": {}}, "corrupt"),
        (lambda saved: saved | {"settings": saved["settings"] | {"max_speed": 2}}, "max_speed 2"),
        (lambda saved: saved | {"settings": saved["settings"] | {"tuner": "model"}}, "tuner"),
        (lambda saved: saved | {"learned": saved["learned"] | {"weights": [1.0]}}, "corrupt"),
        (lambda saved: json.loads(json.dumps(saved).replace("[", "[NaN, ")), "corrupt"),
    ],
)
def test_a_corrupt_or_mismatched_snapshot_changes_nothing(tuner, corrupt, expected_text):
    pid = ClosedLoopFixture(create_pid(tuner)).run(0.2, 0.5).pid
    before = pid.snapshot()
    with pytest.raises(InputError, match=expected_text):
        pid.restore(corrupt(create_pid(tuner).snapshot()))
    assert pid.snapshot() == before


@pytest.mark.parametrize("tuner", ["bp", "textbook", "neuron"])
def test_frozen_learning_changes_no_weight_even_through_a_fault(tuner):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01)).run(1.0, 0.5).run(0.8, 0.2)
    loop.pid.learning = False
    weights = loop.pid.snapshot()["learned"]["weights"]
    assert loop.run(2.0, -0.4).settled_speed == pytest.approx(-0.4, abs=0.01)
    assert loop.run(2.5, -0.4, lambda _: 0.0).fault == "stall"
    assert loop.pid.snapshot()["learned"]["weights"] == weights


@each_tuner
@pytest.mark.parametrize("duration", [0.08, 3.0])  # during and after model selection
def test_a_deep_copy_continues_identically_and_independently(tuner, duration):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01)).run(duration, 0.5)
    duplicate = ClosedLoopFixture(copy.deepcopy(loop.pid))
    snapshot, measurements = loop.pid.snapshot(), []
    loop.run(2.0, -0.3, lambda value: measurements.append(value) or value)
    assert duplicate.pid.snapshot() == snapshot
    commands = [duplicate.pid.step(-0.3, value, 0.01) for value in measurements]
    assert commands == loop.commands.tolist()


@each_tuner
def test_the_mode_follows_a_normal_run(tuner):
    loop = ClosedLoopFixture(create_pid(tuner), **define_encoder(0.01))
    assert loop.pid.mode == "idle"
    assert loop.run(0.03, 0.5).pid.mode == "identifying"
    assert loop.run(2.0, 0.5).pid.mode == "running"
    assert loop.run(4.0, 0.0).pid.mode == "standstill"
    loop.pid.pause()
    assert loop.pid.mode == "idle"
    assert not loop.warnings


@each_law
def test_a_clipped_setpoint_gives_a_warning_with_both_values(tuner):
    loop = ClosedLoopFixture(create_pid(tuner, speed_limit=0.4)).run(1.0, 0.75)
    assert loop.pid.warning == "clipped: setpoint=0.75 is limited to 0.4"
    assert loop.run(2.5, 0.3).pid.warning is None


@each_law
def test_lasting_saturation_gives_a_warning(tuner):
    loop = ClosedLoopFixture(create_pid(tuner), load_torque=0.3, speed_noise=0.002).run(6.0, 0.9)
    assert loop.pid.warning.startswith("saturated:") and "setpoint=0.9" in loop.pid.warning


def test_limits_change_while_running_and_a_bad_one_changes_none():
    loop = ClosedLoopFixture(create_pid(), **define_encoder(0.01)).run(2.0, 0.6)
    loop.pid.set_limits(speed_limit=0.3, max_acceleration=None, max_braking_command=None)
    with pytest.raises(InputError, match="max_acceleration"):
        loop.pid.set_limits(speed_limit=0.5, max_acceleration=-1.0, max_braking_command=None)
    assert loop.run(2.0, 0.6).settled_speed == pytest.approx(0.3, abs=0.01)
    assert loop.fault is None


@each_law
def test_a_ramp_to_an_unreachable_setpoint_does_not_wind_up(tuner):
    loop = ClosedLoopFixture(create_pid(tuner, max_acceleration=0.5), **define_encoder(0.01)).run(
        5.0, 2.5
    )
    assert loop.run(1.0, 0.0).speeds[-1] < 0.8
