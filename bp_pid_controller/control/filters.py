"""Signal-processing primitives."""

HISTORY_LENGTH = 256  # samples; a power of two


def clip(value: float, low: float, high: float) -> float:
    """NaN gives `low`, so that the result is always safe as an index."""
    if value > high:
        return high
    return value if value >= low else low


def square(value: float) -> float:
    return value * value


def get_sign(value: float) -> float:
    if value > 0.0:
        return 1.0
    return -1.0 if value < 0.0 else 0.0


def filter_low_pass(output: float, value: float, dt: float, time_constant: float) -> float:
    """Return the next output of a first-order low-pass filter."""
    return output + (value - output) * dt / (time_constant + dt)


def limit_rate(output: float, value: float, max_change: float) -> float:
    """Return the next output of a rate limiter."""
    return clip(value, output - max_change, output + max_change)


class Debouncer:
    """Measures for how long a condition has held without interruption."""

    def __init__(self, debounce_time: float) -> None:
        self.debounce_time = debounce_time  # s
        self.duration = 0.0  # s

    def update(self, condition: bool, dt: float) -> bool:
        self.duration = self.duration + dt if condition else 0.0
        return condition and self.duration >= self.debounce_time


class DelayLine:
    """The last `HISTORY_LENGTH` values of a signal. Age 0 is the newest."""

    def __init__(self) -> None:
        self._values = [0.0] * HISTORY_LENGTH
        self._head = 0

    def push(self, value: float) -> None:
        self._head = (self._head + HISTORY_LENGTH - 1) & (HISTORY_LENGTH - 1)
        self._values[self._head] = value

    def get(self, age: int) -> float:
        return self._values[(self._head + age) & (HISTORY_LENGTH - 1)]

    def replace(self, age: int, value: float) -> None:
        self._values[(self._head + age) & (HISTORY_LENGTH - 1)] = value

    def interpolate(self, age: float) -> float:
        whole: int = int(age)
        newer = self.get(whole)
        return newer + (age - whole) * (self.get(whole + 1) - newer)

    def fill(self, value: float) -> None:
        for index in range(HISTORY_LENGTH):
            self._values[index] = value

    def add_offset(self, offset: float) -> None:
        for index in range(HISTORY_LENGTH):
            self._values[index] += offset
