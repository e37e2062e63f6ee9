"""The CSV file of a fault, as `bp-pid fit` reads it."""

import logging

import pytest

from bp_pid_controller.ros.controller.fault_log import FaultLog
from bp_pid_controller.sim.fitting import fit_log
from support.group_fixture import WHEEL, GroupFixture

LOGGER = logging.getLogger(__name__)


def test_the_log_of_a_stall_identifies_the_motor(tmp_path, caplog):
    fixture, log = GroupFixture(joints=["left/wheel"]), FaultLog(tmp_path, LOGGER)
    fixture.group.on_fault = log.save_history
    for setpoint in (10.0, 20.0, -5.0, 15.0, 5.0, -20.0):
        fixture.run(2.0, [setpoint])
    fixture.motors[0].change(locked=True)
    with caplog.at_level(logging.INFO):
        fixture.run(5.0, [-20.0])
        log.close()
    (path,) = tmp_path.iterdir()
    assert str(path) in caplog.text
    assert float(path.read_text().splitlines()[-1].split(",")[0]) == pytest.approx(10.0, abs=0.05)
    _, fit = fit_log(path, max_command=1.0)
    assert fit.top_speed == pytest.approx(WHEEL.top_speed, rel=0.1)
    assert fit.time_constant == pytest.approx(WHEEL.time_constant, rel=0.2)


def test_a_directory_that_cannot_be_written_gives_a_warning(tmp_path, caplog):
    (tmp_path / "file").touch()
    log = FaultLog(tmp_path / "file", LOGGER)
    log.save_history(GroupFixture().run(0.1).joints[0])
    log.close()
    assert "the fault log is not saved" in caplog.text
