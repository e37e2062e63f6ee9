"""Two controllers on the wheels of a simulated robot."""

import pytest

from bp_pid_controller import BpPid
from bp_pid_controller.sim.robot import DRIVE_KINDS, TASKS, create_random_robot, run_robot


@pytest.mark.parametrize("kind", DRIVE_KINDS)
@pytest.mark.parametrize("task", TASKS)
def test_a_random_robot_tracks_without_a_fault(kind, task):
    case = create_random_robot(kind, task, seed=0, duration=12.0)
    pids = [BpPid(case.max_speed) for _ in range(2)]
    cost = run_robot(case, [pid.step for pid in pids]).cost
    assert [pid.fault for pid in pids] == [None, None]
    assert 0.0 < cost < 0.05
