"""The model that is fitted to a log:

    time_constant d(speed)/dt = gain drive(command(t - delay)) + offset - speed

`drive` takes the deadband off the command, and bends what is left if that fits the log better.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg.lapack import dtbtrs

from bp_pid_controller.sim.fitting.log import MotorLog
from bp_pid_controller.sim.parameters import MotorParameters

MIN_IDLE_GAP = 0.5  # s; standstill after a shorter gap may be a zero crossing


@dataclass(frozen=True)
class MotorFit:
    """In the log's units of command and speed, and in seconds."""

    gain: float  # speed for each unit of command past the deadband; the mean slope if bent
    time_constant: float
    delay: float
    deadband: float
    bend: float  # as in `MotorParameters`
    offset: float  # speed at zero drive, from a steady load or a biased sensor
    max_command: float
    noise: float  # one standard deviation of a speed sample
    fit: float  # 100 (1 - |speed - model| / |speed - mean speed|)
    model_speed: np.ndarray  # at each of the log's times
    drift: float = 0.0  # relative change of the gain over a log of one step
    notes: tuple[str, ...] = ()
    step_delay: float | None = None  # as measured at the command's steps, if it has clear ones
    extrapolated: tuple[str, ...] = ()  # the figures that lie beyond the logged commands

    @property
    def top_speed(self) -> float:
        return abs(self.gain) * (self.max_command - self.deadband)

    def to_motor_parameters(self, radians_per_second: float = 1.0) -> MotorParameters:
        """Return an equivalent simulated motor, with a nominal resistance and supply voltage."""
        nominal = MotorParameters()
        constant = nominal.supply_voltage / (self.top_speed * radians_per_second)
        damping = constant**2 / nominal.resistance
        return MotorParameters(
            motor_constant=constant,
            rotor_inertia=self.time_constant * damping,
            max_command=self.max_command,
            deadband=self.deadband / self.max_command,
            bend=self.bend,
            delay=self.delay,
            load_torque=-np.sign(self.gain) * self.offset * radians_per_second * damping + 0.0,
            speed_noise=self.noise * radians_per_second,
        )


def fill_command_gaps(log: MotorLog) -> tuple[np.ndarray, np.ndarray]:
    """Return the times and values of the command's changes, with one assumed before each run.

    That is zero if the motor was idle, and otherwise the run's first command.
    The first value stands for all time before the log.
    """
    starts, ends = log.time[log.run_starts[1:]], log.time[log.run_ends[:-1]]
    first_commands = log.sample_command(starts)
    is_idle = log.starts_at_standstill[1:] & (starts - ends >= MIN_IDLE_GAP) | log.is_idle_in_gaps
    # A bag may have commands during a gap in the speed.
    margin = 0.25 * (starts - ends)
    count_before = log.command_time.searchsorted
    is_unlogged = count_before(starts - margin) == count_before(ends + margin)
    assumed = np.where(is_idle, 0.0, first_commands)[is_unlogged]
    times = np.concatenate([log.command_time, ends[is_unlogged] + 1e-6, starts[is_unlogged]])
    values = np.concatenate([log.command, assumed, first_commands[is_unlogged]])
    order = np.argsort(times, kind="stable")
    times = np.append(times[order[0]], times[order])
    values = np.append(0.0 if log.starts_at_standstill[0] else log.command[0], values[order])
    is_change = np.diff(values, prepend=np.nan) != 0.0
    return times[is_change], values[is_change]


class Response:
    """The model's exact response to a log's commands, however uneven their times."""

    def __init__(self, log: MotorLog, max_command: float) -> None:
        self._times, commands = fill_command_gaps(log)
        self._hold_durations = np.diff(self._times)
        self._magnitudes, self._signs = np.abs(commands), np.sign(commands)
        self._max_command = max_command
        # The states do not depend on the delay, which a search varies most often.
        self._get_states = lru_cache(2)(self._compute_states)

    def simulate(
        self, times: np.ndarray, time_constant: float, delay: float, deadband: float, bend: float
    ) -> np.ndarray:
        """Return the speed at `times`, for a gain of 1 and no offset."""
        drive, transients = self._get_states(time_constant, deadband, bend)
        delayed_times = times - delay
        indices = np.searchsorted(self._times[1:], delayed_times, side="right")
        elapsed = np.maximum(delayed_times - self._times[indices], 0.0)
        return drive[indices] + transients[indices] * np.exp(elapsed / -time_constant)

    def _compute_states(
        self, time_constant: float, deadband: float, bend: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each command's drive, and the transient as it begins."""
        drive = np.maximum(self._magnitudes - deadband, 0.0)
        if bend:
            drive *= (1.0 + bend) / (1.0 + bend / (self._max_command - deadband) * drive)
        drive *= self._signs
        # x[k] = speed - drive[k] as command k begins: x[k] = decay x[k-1] - the step in drive.
        # That recurrence is a triangular system with two bands.
        bands = np.zeros((2, len(drive)), order="F")
        bands[1, :-1] = -np.exp(self._hold_durations / -time_constant)
        transients, _ = dtbtrs(
            bands, -np.diff(drive, prepend=drive[0])[:, None], uplo="L", diag="U"
        )
        return drive, transients[:, 0]
