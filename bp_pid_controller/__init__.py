"""A motor speed controller that tunes itself: `BpPid(max_speed).step(setpoint, speed, dt)`."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bp_pid_controller.control.bp_pid import BpPid

__all__ = ["TUNERS", "BpPid"]

TUNERS = ("bp", "bp-blank", "bp-frozen", "model", "textbook", "neuron", "fixed")


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `bp-pid --help` does not wait for numpy.
    if name == "BpPid":
        from bp_pid_controller.control.bp_pid import BpPid

        return BpPid
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
