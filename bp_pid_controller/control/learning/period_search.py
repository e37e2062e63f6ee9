"""Finds the spatial frequency of a repeating load: a periodogram over the shaft's position.

Position, unlike time, keeps a load coherent through changes of speed and direction.
"""

from math import cos, sqrt, tau

BLOCK_COUNT = 512
MIN_BLOCK_TIME = 0.01  # s
CANDIDATE_COUNT = 256  # frequencies, half a cycle over the buffer's span apart
MIN_CANDIDATE = 4
MIN_PEAK = 8  # four cycles
MIN_PROMINENCE = 3.0  # over the mean of the neighbouring octaves; a load step has a smooth spectrum
TABLE_LENGTH = 256


class PeriodSearch:
    """Evaluates one frequency for each block of samples, so the work in a sample is bounded."""

    def __init__(self) -> None:
        self.frequency = 0.0  # cycles per unit of position, from the last complete sweep
        self.amplitude = 0.0  # of the load at that frequency
        self._positions = [0.0] * BLOCK_COUNT
        self._loads = [0.0] * BLOCK_COUNT
        self._amplitudes = [0.0] * CANDIDATE_COUNT
        self._amplitude_sums = [0.0] * (CANDIDATE_COUNT + 1)  # of the candidates below each index
        self._cosines = [0.0] * TABLE_LENGTH
        for index in range(TABLE_LENGTH):
            self._cosines[index] = cos(tau * index / TABLE_LENGTH)
        self._block_count = self._head = self._sample_count = 0
        self._candidate = self._candidate_count = 0
        self._position_sum = self._load_sum = self._block_time = 0.0
        self._origin = self._frequency_step = 0.0

    def add_sample(self, position: float, load: float, dt: float) -> bool:
        """Return True when a sweep has just ended."""
        self._position_sum += position
        self._load_sum += load
        self._sample_count += 1
        self._block_time += dt
        if self._block_time < 0.9 * MIN_BLOCK_TIME:
            return False
        self._positions[self._head] = self._position_sum / self._sample_count
        self._loads[self._head] = self._load_sum / self._sample_count
        self._head = (self._head + 1) % BLOCK_COUNT
        self._block_count = min(self._block_count + 1, BLOCK_COUNT)
        self._position_sum = self._load_sum = self._block_time = 0.0
        self._sample_count = 0
        if self._candidate == self._candidate_count:
            if self._block_count >= BLOCK_COUNT // 4:
                self._start_sweep()
            return False
        amplitude = self._compute_amplitude(self._candidate)
        self._amplitudes[self._candidate] = amplitude
        self._amplitude_sums[self._candidate + 1] = (
            self._amplitude_sums[self._candidate] + amplitude
        )
        self._candidate += 1
        if self._candidate < self._candidate_count:
            return False
        self._select_peak()
        return True

    def _start_sweep(self) -> None:
        low = high = self._positions[0]
        for index in range(self._block_count):
            low, high = min(low, self._positions[index]), max(high, self._positions[index])
        if high - low > 1e-3:
            self._origin, self._frequency_step = low, 0.5 / (high - low)
            # With fewer than four blocks in a cycle, a candidate would respond to aliases.
            self._candidate, self._candidate_count = MIN_CANDIDATE, self._block_count // 2

    def _compute_amplitude(self, candidate: int) -> float:
        scale = TABLE_LENGTH * candidate * self._frequency_step
        in_phase = quadrature = 0.0
        for index in range(self._block_count):
            # The offset keeps the argument positive, where truncation is the floor.
            phase: int = int(1048576.5 + scale * (self._positions[index] - self._origin))
            in_phase += self._loads[index] * self._cosines[phase & (TABLE_LENGTH - 1)]
            shifted = (phase + TABLE_LENGTH // 4) & (TABLE_LENGTH - 1)
            quadrature += self._loads[index] * self._cosines[shifted]
        return 2.0 * sqrt(in_phase * in_phase + quadrature * quadrature) / self._block_count

    def _select_peak(self) -> None:
        amplitudes = self._amplitudes
        peak: int = 0
        best_score = 0.0
        for index in range(MIN_PEAK, self._candidate_count - 1):
            # The load is a derivative of the measurement, so its noise rises with the frequency.
            score = amplitudes[index] / sqrt(index)
            is_maximum = amplitudes[index] >= max(amplitudes[index - 1], amplitudes[index + 1])
            if is_maximum and score > best_score and self._is_prominent(index):
                peak, best_score = index, score
        self.amplitude = amplitudes[peak]
        if peak == 0:
            return
        curvature = 2.0 * amplitudes[peak] - amplitudes[peak - 1] - amplitudes[peak + 1]
        offset = 0.5 * (amplitudes[peak + 1] - amplitudes[peak - 1]) / max(curvature, 1e-9)
        self.frequency = (peak + max(min(offset, 0.5), -0.5)) * self._frequency_step
        # A crank's strongest component is its second harmonic.
        half: int = (
            peak // 2 if amplitudes[peak // 2] > amplitudes[(peak + 1) // 2] else (peak + 1) // 2
        )
        if (
            half >= MIN_PEAK
            and amplitudes[half] > 0.3 * self.amplitude
            and self._is_prominent(half)
        ):
            self.frequency *= 0.5

    def _is_prominent(self, peak: int) -> bool:
        sums = self._amplitude_sums
        start: int = peak // 2
        stop: int = min(3 * peak // 2 + 2, self._candidate_count)
        lobe_stop: int = min(peak + 3, stop)
        total = sums[peak - 2] - sums[start] + sums[stop] - sums[lobe_stop]
        count = peak - 2 - start + stop - lobe_stop
        return self._amplitudes[peak] * count > MIN_PROMINENCE * total
