"""Running test signals on joints, and recording the responses. Times are in s, speeds in rad/s."""

from bisect import bisect_right
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

Result = TypeVar("Result")
# Yields a command in [-1, 1] for each sample of its joint, and returns its result.
Signal = Generator[float, None, Result]

SLOPE_WINDOW = 0.06
PREDICTION_HORIZON = 2.0  # windows; covers half a window of lag, and the driver's delay


class Link(Protocol):
    """A driver's ports. Commands are in the driver's unit, before `command.scale`."""

    def wait_until_ready(self) -> None:
        """Send zero until commands are delivered and feedback is fresh."""

    def receive(self) -> Iterable[tuple[int, float, float]]:
        """Wait for feedback, and return (joint index, speed, dt) for each joint in it."""

    def send(self, commands: Sequence[float]) -> None: ...


@dataclass(eq=False)
class JointLog:
    """`commands[i]` is the fraction of `max_command` that was sent in response to sample `i`."""

    name: str
    max_command: float
    times: list[float] = field(default_factory=lambda: [0.0])
    speeds: list[float] = field(default_factory=lambda: [0.0])
    angles: list[float] = field(default_factory=lambda: [0.0])  # the integral of `speeds`
    commands: list[float] = field(default_factory=lambda: [0.0])
    noise: float = 0.0  # standard deviation at rest

    @property
    def time(self) -> float:
        return self.times[-1]

    def append(self, speed: float, dt: float) -> None:
        self.times.append(self.time + dt)
        self.speeds.append(speed)
        self.angles.append(self.angles[-1] + speed * dt)
        self.commands.append(0.0)

    def find_window(self, duration: float, end: int | None = None) -> int:
        """The index of the sample at least `duration` before sample `end`, by default the last."""
        end = len(self.times) - 1 if end is None else end
        return max(bisect_right(self.times, self.times[end] - duration) - 1, 0)

    def get_mean_speed(self, duration: float, end: int | None = None) -> float:
        end = len(self.times) - 1 if end is None else end
        start = self.find_window(duration, end)
        elapsed = self.times[end] - self.times[start]
        return (self.angles[end] - self.angles[start]) / elapsed if elapsed else 0.0

    def predict_speed(self) -> float:
        """The speed by the time that a new command acts, extrapolated linearly."""
        latest = self.get_mean_speed(SLOPE_WINDOW)
        previous = self.get_mean_speed(SLOPE_WINDOW, self.find_window(SLOPE_WINDOW))
        return latest + PREDICTION_HORIZON * (latest - previous)


class Recorder:
    """`on_sample` is called after each response has been sent."""

    def __init__(
        self, link: Link, logs: Sequence[JointLog], on_sample: Callable[[], None] = lambda: None
    ) -> None:
        self.logs = logs
        self._link, self._on_sample = link, on_sample

    def run_signals(self, signals: Mapping[JointLog, Signal[Result]]) -> dict[JointLog, Result]:
        """Run the signals concurrently to their end. Other joints get zero, as do all after it."""
        results: dict[JointLog, Result] = {}
        self._link.wait_until_ready()
        while len(results) < len(signals):
            for index, speed, dt in self._link.receive():
                log = self.logs[index]
                log.append(speed, dt)
                if log in signals and log not in results:
                    try:
                        log.commands[-1] = next(signals[log])
                    except StopIteration as end:
                        results[log] = end.value
            self._link.send([log.commands[-1] * log.max_command for log in self.logs])
            self._on_sample()
        return results

    def run_signal(self, log: JointLog, signal: Signal[Result]) -> Result:
        return self.run_signals({log: signal})[log]
