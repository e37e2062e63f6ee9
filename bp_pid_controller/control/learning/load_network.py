"""Learns the machine's repeating load online, by back-propagation, and feeds it forward.

The target is the load that the inverse of the motor model needs to explain each measurement, less
its slow mean. The gradient also flows through the inputs to the phase, which locks the frequency.
"""

from math import atan2, cos, floor, isnan, nan, sin, sqrt, tau

from bp_core.network.online import OnlineNetwork
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import clip, filter_low_pass, get_sign, square
from bp_pid_controller.control.learning.period_search import PeriodSearch
from bp_pid_controller.control.model.history import History
from bp_pid_controller.control.parameters import LoadNetworkParameters

HARMONIC_COUNT = 3
LOAD_INPUT_COUNT = 2 * HARMONIC_COUNT + 2  # sines and cosines, speed and direction
LOAD_HIDDEN_COUNT = 12
LOAD_SCALE = 0.1  # drive for an output of 1
MAX_REPEATING_LOAD = 0.4  # drive
MAX_MISSED_SWEEPS = 2  # of the period search, before the load counts as gone
MAX_PHASE_STEP = 0.2  # cycles per sample, beyond which a load cannot be followed
ALIGNMENT_CYCLES = 2.0  # over which a lost phase is measured
FILTER_CORNER = 5.0  # multiples of the load's frequency


class BandFilter:
    """Two low-pass stages against differentiated noise, and the mean of their output."""

    def __init__(self) -> None:
        self.value = self.mean = self._first_stage = 0.0

    def update(self, sample: float, cycles: float) -> None:
        """`cycles` is the load's frequency, in cycles per sample."""
        time_constant = 1.0 / (tau * FILTER_CORNER)
        self._first_stage = filter_low_pass(self._first_stage, sample, cycles, time_constant)
        self.value = filter_low_pass(self.value, self._first_stage, cycles, time_constant)
        self.mean = filter_low_pass(self.mean, self.value, cycles, 1.0)


class LoadNetwork:
    def __init__(
        self, parameters: LoadNetworkParameters, estimate: Estimate, history: History
    ) -> None:
        self._parameters = parameters
        self._estimate = estimate
        self._history = history
        self._search = PeriodSearch()
        self._target = BandFilter()
        self._output = BandFilter()
        self.network = OnlineNetwork(LOAD_INPUT_COUNT, LOAD_HIDDEN_COUNT, 1)
        self.frequency = 0.0  # cycles per unit of position (speed times seconds); 0 if unknown
        self.gate = 0.0  # fraction of the output that is fed forward
        self.feedforward = 0.0  # drive, for the next command
        self._position = self._phase = self._mean_load = 0.0
        self._last_mean_speed = nan
        self._missed_sweep_count = 0
        # Running means of the output times the target, and of the squared output.
        self._covariance = self._power = 0.0
        self._target_power = self._phase_power = 0.0
        self._alignment_cycles = 0.0  # still to be measured
        self._target_phasor = 0j  # of the fundamental
        self._output_phasor = 0j

    def invalidate(self) -> None:
        """The phase is lost: close the gate until the output explains the load again."""
        self._covariance = self._power = self.gate = self.feedforward = 0.0
        self._alignment_cycles = ALIGNMENT_CYCLES if self.frequency > 0.0 else 0.0
        self._target_phasor = 0j
        self._output_phasor = 0j
        self._last_mean_speed = nan

    def update(self, may_adapt: bool, is_steady: bool) -> None:
        """Process the newest sample of the history, and compute `feedforward`."""
        estimate, dt = self._estimate, self._estimate.period
        measurement = self._history.measurements.get(0)
        speed = estimate.filtered_speed - estimate.measurement_change
        load = self._compute_load(measurement)
        is_moving = abs(speed) > self._parameters.min_speed
        if is_moving and not isnan(load):
            target = clip(
                load - self._mean_load, -MAX_REPEATING_LOAD * 4.0, MAX_REPEATING_LOAD * 4.0
            )
            # In a transient, the model's own errors dominate the target.
            weight = 1.0 if is_steady else self._parameters.transient_weight
            residual = target - self._train(target, speed, weight, may_adapt)
            # The feedback's integral holds the mean load, so the output's mean is moved out too.
            residual += self._output.mean
            self._mean_load += residual * dt / self._parameters.mean_time_constant
            if may_adapt and self._search.add_sample(self._position, weight * target, dt):
                self._adopt_frequency()
        travel = (speed if isnan(measurement) else measurement) * dt
        self._position += travel
        self._phase += self.frequency * travel
        self._phase -= floor(self._phase)
        self.feedforward = 0.0
        gate = self._compute_gate(speed) if is_moving else 0.0
        self.gate = filter_low_pass(self.gate, gate, dt, self._parameters.gate_time_constant)
        if self.gate > 0.01:
            # The next command acts, on average, this many samples after the present position.
            lead = (estimate.dead_time + 0.5) * dt * estimate.speed * self.frequency
            output = self._predict_load(self._phase + lead, estimate.speed)
            self.feedforward = self.gate * clip(output, -MAX_REPEATING_LOAD, MAX_REPEATING_LOAD)

    def _compute_load(self, measurement: float) -> float:
        """Return the load at the boundary of the last two samples, or NaN."""
        estimate, history = self._estimate, self._history
        mean_speed = measurement + estimate.lag * (measurement - history.measurements.get(1))
        last_mean_speed, self._last_mean_speed = self._last_mean_speed, mean_speed
        if isnan(mean_speed + last_mean_speed):
            return nan
        age = estimate.delay + 1.5
        drive = history.interpolate_drive(age, estimate.deadband, estimate.steepness)
        drive += history.known_loads.interpolate(age)
        inertial = (mean_speed - last_mean_speed) / (estimate.acceleration * estimate.period)
        return drive - inertial - estimate.compute_resistance(0.5 * (mean_speed + last_mean_speed))

    def _predict_load(self, phase: float, speed: float) -> float:
        inputs = self.network.inputs
        rotation = cos(tau * phase) + 1j * sin(tau * phase)
        harmonic = rotation
        for index in range(HARMONIC_COUNT):
            inputs[2 * index], inputs[2 * index + 1] = harmonic.real, harmonic.imag
            harmonic *= rotation
        inputs[2 * HARMONIC_COUNT], inputs[2 * HARMONIC_COUNT + 1] = speed, 0.5 * get_sign(speed)
        self.network.forward()
        return LOAD_SCALE * self.network.outputs[0]

    def _train(self, target: float, speed: float, weight: float, may_adapt: bool) -> float:
        """Take one gradient step, and return the output before it."""
        parameters, network, dt = self._parameters, self.network, self._estimate.period
        cycles = self.frequency * speed * dt
        if cycles == 0.0 or abs(cycles) > MAX_PHASE_STEP:
            self._output.mean = 0.0
            return 0.0
        output = self._predict_load(self._phase, speed)
        # Averages span several cycles, or they would follow any slow load.
        step = weight * min(dt / parameters.learning_time, abs(cycles) / parameters.learning_cycles)
        self._target.update(target, abs(cycles))
        self._output.update(output, abs(cycles))
        if self._alignment_cycles > 0.0:
            self._align_phase(weight * abs(cycles))
            return output
        alternating = self._output.value - self._output.mean
        deviation = self._target.value - self._target.mean
        self._covariance += step * (alternating * deviation - self._covariance)
        self._target_power += step * (deviation * deviation - self._target_power)
        self._power += step * (alternating * alternating - self._power)
        if not may_adapt:
            return output
        error = (self._output.value - self._target.value) / LOAD_SCALE
        network.output_gradient[0] = 1.0
        network.backward()
        network.compute_input_gradient()
        # Normalised gradient descent: the step does not depend on the size of the weights.
        network.apply_gradient(
            step * error * LOAD_INPUT_COUNT / square(network.compute_gradient_norm())
        )
        by_phase = 0.0  # d output / d phase, per rad
        for index in range(HARMONIC_COUNT):
            by_phase += (
                (index + 1.0) * network.input_gradient[2 * index + 1] * network.inputs[2 * index]
            )
            by_phase -= (
                (index + 1.0) * network.input_gradient[2 * index] * network.inputs[2 * index + 1]
            )
        # While the error is large, the output's phase says little about the load's.
        self._phase_power += step * (square(by_phase) + square(error) - self._phase_power)
        phase_error = (
            -error * by_phase / (tau * (max(self._phase_power, square(error)) + 0.1))
        )  # cycles
        phase_step = parameters.phase_gain * step
        self._phase += phase_step * phase_error
        self.frequency *= 1.0 + clip(
            parameters.lock_gain * square(phase_step) * phase_error / cycles, -0.01, 0.01
        )
        return output

    def _align_phase(self, cycles: float) -> None:
        """Shift the phase by the angle from the output to the target, so that the weights stay."""
        rotation = cycles * cos(tau * self._phase) - 1j * (cycles * sin(tau * self._phase))
        self._target_phasor += (self._target.value - self._target.mean) * rotation
        self._output_phasor += (self._output.value - self._output.mean) * rotation
        self._alignment_cycles -= cycles
        if self._alignment_cycles <= 0.0:
            target, output = self._target_phasor, self._output_phasor
            self._phase += (atan2(target.imag, target.real) - atan2(output.imag, output.real)) / tau

    def _compute_gate(self, speed: float) -> float:
        parameters, estimate = self._parameters, self._estimate
        if self._missed_sweep_count > MAX_MISSED_SWEEPS:
            return 0.0
        if (
            self._covariance <= 0.0
            or abs(self.frequency * speed * estimate.period) > MAX_PHASE_STEP
        ):
            return 0.0
        # The regression of the target on the output, which was computed before it was seen.
        # The ridge term keeps a chance correlation with a noisy target from opening the gate.
        ridge = square(parameters.min_amplitude) + parameters.noise_weight * self._target_power
        explained = self._covariance / (self._power + ridge)
        # An eccentric encoder looks like a load whose ripple is a few percent of the speed.
        reactance = tau * self.frequency * speed / estimate.acceleration
        impedance = sqrt(square(estimate.damping) + square(reactance))
        ripple = sqrt(2.0 * self._power) / (impedance * abs(speed))
        load_fraction = clip(3.0 * (ripple / parameters.max_encoder_error - 1.0), 0.0, 1.0)
        return clip(2.5 * explained - 1.0, 0.0, 1.0) * load_fraction

    def _adopt_frequency(self) -> None:
        search = self._search
        explained_amplitude = sqrt(2.0 * max(self._covariance, 0.0))
        is_found = search.amplitude > self._parameters.min_amplitude
        self._missed_sweep_count = 0 if is_found else self._missed_sweep_count + 1
        if is_found and search.amplitude > 1.4 * explained_amplitude:
            self.frequency = search.frequency
