"""The state file: what comes back, what is refused, and that nothing is lost."""

import json
import math
import os

import pytest

from bp_core.errors import InputError
from bp_pid_controller import BpPid
from bp_pid_controller.ros.controller.state_file import SavedJoint, read_state, write_state
from bp_pid_controller.ros.controller.state_store import StateStore
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import preset

SETTINGS = {"max_speed": 30.0, "command.scale": 1.0}


@pytest.fixture(scope="module")
def saved():
    pid, motor, speed = BpPid(30.0), Motor(preset("robot_wheel")), 0.0
    for _ in range(200):
        speed = motor.step(pid.step(15.0, speed, 0.01), 0.01)
    return SavedJoint(SETTINGS, pid.snapshot(), pid.gains, pid.motor, 0.01)


@pytest.fixture
def path(tmp_path, saved):
    write_state(tmp_path / "state.json", {"left": saved})
    return tmp_path / "state.json"


def test_what_was_learned_comes_back_for_its_own_joint_only(path, saved):
    store, pid = StateStore(str(path)), BpPid(30.0)
    assert not store.restore("right", pid, SETTINGS)
    assert store.restore("left", pid, SETTINGS)
    assert pid.motor.acceleration == pytest.approx(saved.motor.acceleration, rel=0.05)
    store.save({"right": saved})
    store.close()
    assert store.problem is None
    assert list(read_state(path)) == ["left", "right"]


def test_an_infinite_time_constant_is_still_json(path, saved):
    write_state(path, {"left": saved._replace(motor=saved.motor._replace(time_constant=math.inf))})
    assert "Infinity" not in path.read_text()
    assert read_state(path)["left"].motor.time_constant == math.inf


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "corrupt"),
        (lambda text: text[:-40], "corrupt"),
        (lambda text: "[1, 2]", "corrupt"),
        (lambda text: "[" * 100_000, "corrupt"),
        (lambda text: text.replace('"gains"', '"grains"'), "corrupt"),
        (lambda text: text.replace('"format": 1', '"format": 2', 1), "newer release"),
        (lambda text: text.replace('"weights"', '"waits"'), "is not used"),
        (lambda text: text.replace('"command.scale": 1', '"command.scale": 2'), "command.scale"),
    ],
)
def test_a_file_that_cannot_be_used_is_reported_and_a_copy_kept(path, saved, damage, cause):
    damaged = damage(path.read_text())
    path.write_text(damaged)
    store, pid = StateStore(str(path)), BpPid(30.0)
    assert not store.restore("left", pid, SETTINGS)
    assert cause in store.problem
    assert pid.snapshot() == BpPid(30.0).snapshot()
    store.save({"left": saved})
    store.close()
    assert read_state(path)["left"].learned == json.loads(json.dumps(saved.learned))
    assert path.with_suffix(".json.unused").read_text() == damaged


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
def test_a_full_disk_is_reported(saved):
    store = StateStore("/dev/full")
    store.save({"left": saved})
    store.close()
    assert "No space left" in store.problem


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        read_state(tmp_path / "none.json")
