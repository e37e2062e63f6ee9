"""Snapshots that the first release wrote, after 14 s on the preset robot_wheel, restore whole."""

import json
from pathlib import Path

import pytest

from bp_pid_controller import TUNERS
from support.closed_loop import ClosedLoopFixture

RELEASED = json.loads((Path(__file__).parent / "fixtures/snapshots_format_1.json").read_text())


def flatten_values(value, path=""):
    """Return the leaves of nested dictionaries and lists, by path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in flatten_values(item, f"{path}/{key}").items()}


def restore_loop(tuner):
    loop = ClosedLoopFixture.from_preset(settings={"tuner": tuner})
    loop.pid.restore(RELEASED[tuner]["snapshot"])
    return loop


@pytest.mark.parametrize("tuner", TUNERS)
def test_every_stored_value_is_restored(tuner):
    pid, expected = restore_loop(tuner).pid, flatten_values(RELEASED[tuner]["snapshot"])
    restored = flatten_values(pid.snapshot())
    assert restored.pop("/settings/tuner") == expected.pop("/settings/tuner")
    assert {path: restored[path] for path in expected} == pytest.approx(expected, rel=1e-12)
    if motor := RELEASED[tuner]["motor"]:
        for name in ("acceleration", "delay", "deadband", "friction", "noise"):
            assert getattr(pid.motor, name) == pytest.approx(motor[name]), name


@pytest.mark.parametrize("tuner", TUNERS)
def test_the_restored_controller_tracks(tuner):
    loop = restore_loop(tuner)
    for setpoint in (0.5, -0.3):
        assert loop.run(2.5, setpoint).settled_speed == pytest.approx(setpoint, abs=0.01)
        assert (loop.speeds / setpoint).max() < 1.2
    assert loop.fault is None
