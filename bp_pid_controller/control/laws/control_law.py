"""The interface of a control law."""

from bp_pid_controller.control.estimation.estimate import Estimate


class ControlLaw:
    """Each sample is `compute_command`, `finish_sample`, an estimator update, and `prepare`.

    A law that the supervisor overrides gets none of them, and then `resume` or `transfer`.
    """

    def __init__(self, estimate: Estimate) -> None:
        self.estimate = estimate
        self.error = 0.0  # of the last sample: the expected less the measured speed
        self.known_load = 0.0  # drive in the last command that cancels a repeating load
        self.low = self.high = 0.0  # limits of the next command

    def transfer(self, speed: float, load: float) -> None:
        """Take over without a bump from a motor at `speed` under `load` (drive)."""
        raise NotImplementedError

    def resume(self) -> None:
        """Continue after the supervisor has overridden some commands."""

    def get_load(self) -> float:
        """Return the steady drive beyond the model's resistance."""
        raise NotImplementedError

    def get_gains(self) -> tuple[float, float, float]:
        """Return the parallel kp, ki and kd of the last sample."""
        raise NotImplementedError

    def compute_command(self, setpoint: float, measurement: float, dt: float) -> float:
        """Return a command that may exceed the limits. A missing `measurement` is NaN."""
        raise NotImplementedError

    def finish_sample(self, applied: float, may_adapt: bool) -> None:
        """`applied` is the command that the motor got."""
        raise NotImplementedError

    def bridge_sample(self, applied: float) -> None:
        """A sample was dropped, and the motor kept the command `applied`."""

    def prepare(self) -> None:
        """Do the part of the next command that needs neither its setpoint nor its measurement."""
