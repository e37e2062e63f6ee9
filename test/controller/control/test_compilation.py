"""The compiled and the interpreted forms agree, and a stale extension is not used."""

import pytest

from bp_pid_controller import compilation
from bp_pid_controller.control.controller import Controller
from bp_pid_controller.sim.presets import preset
from support.closed_loop import LAW_TUNERS, ClosedLoopFixture

pytestmark = pytest.mark.skipif(
    not compilation.load_extension(), reason="the extension is not built from the present source"
)


@pytest.fixture(autouse=True)
def reload_extension():
    yield
    compilation.load_extension.cache_clear()


def record_trace(tuner):
    """Return the commands and the results of a start, a reversal, a stop and a sensor failure."""
    load = 0.1 * preset("robot_wheel").stall_torque
    loop = ClosedLoopFixture.from_preset(
        settings={"tuner": tuner}, periodic_load_torque=load, speed_noise=0.05
    )
    commands = []
    for arguments in [(7.0, 0.6), (1.0, -0.3), (1.0, 0.0), (1.0, 0.3), (2.5, 0.3, lambda _: 0.0)]:
        commands += loop.run(*arguments).commands.tolist()
    return commands, loop.pid.fault, loop.modes, loop.warnings


@pytest.mark.parametrize("tuner", LAW_TUNERS)
def test_both_forms_give_the_same_trace(tuner, monkeypatch):
    commands, *results = record_trace(tuner)
    monkeypatch.setenv("BP_PID_INTERPRETED", "1")
    compilation.load_extension.cache_clear()
    assert compilation.select_class(Controller) is Controller
    interpreted_commands, *interpreted_results = record_trace(tuner)
    assert interpreted_commands == pytest.approx(commands, abs=1e-9)
    assert interpreted_results == results


def test_an_extension_built_from_other_source_is_ignored(monkeypatch, tmp_path):
    assert compilation.select_class(Controller) is not Controller
    paths, edited = compilation.get_source_paths(), tmp_path / "controller.py"
    edited.write_bytes(paths[Controller.__module__].read_bytes() + b"EDITED = True\n")
    monkeypatch.setattr(
        compilation, "get_source_paths", lambda: paths | {Controller.__module__: edited}
    )
    compilation.load_extension.cache_clear()
    assert compilation.select_class(Controller) is Controller
