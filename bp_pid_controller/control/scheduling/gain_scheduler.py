"""gain = upper bound * logistic(baseline schedule + gain network output)."""

from bp_core.network.online import OnlineNetwork, compute_logistic
from bp_pid_controller.control.laws.feedback import NormalizedGains
from bp_pid_controller.control.scheduling.features import (
    FEATURE_COUNT,
    NOISE_FEATURE,
    FeatureExtractor,
)
from bp_pid_controller.control.scheduling.gain_limiter import GainLimiter

GAIN_COUNT, GAIN_HIDDEN_COUNT = 4, 20
# For each gain, a logit and its slopes by noise, dead time, input gain and acceleration fall.
# It is all that the tuner `model` has. Stored weights are offsets from it, so it cannot change.
# fmt: off
BASELINE_SCHEDULE = (
    -0.46, -1.19, -0.39, 0.49, 0.0,
    -0.35, -0.58, -0.24, 0.0, -0.18,
    -1.37, -0.05, -0.47, 1.42, -0.16,
    -3.5, 0.0, 0.0, 0.0, 0.0,
)
# fmt: on


class GainScheduler:
    def __init__(self, features: FeatureExtractor, limiter: GainLimiter, has_network: bool) -> None:
        self._features = features
        self._limiter = limiter
        self._has_network = has_network
        self.network = OnlineNetwork(FEATURE_COUNT, GAIN_HIDDEN_COUNT, GAIN_COUNT)
        self.features = [0.0] * FEATURE_COUNT
        self.fractions = [0.0] * GAIN_COUNT  # of the upper bounds
        self.gains = NormalizedGains()

    def prepare(self) -> None:
        self._features.write_model_features(self.features)

    def schedule_gains(self, normalized_innovation: float) -> None:
        features, network = self.features, self.network
        self._features.write_innovation_features(features, normalized_innovation)
        if self._has_network:
            for index in range(FEATURE_COUNT):
                network.inputs[index] = features[index]
            network.forward()
        for gain in range(GAIN_COUNT):
            logit = BASELINE_SCHEDULE[5 * gain] + network.outputs[gain]
            for index in range(4):
                logit += BASELINE_SCHEDULE[5 * gain + 1 + index] * features[NOISE_FEATURE + index]
            self.fractions[gain] = compute_logistic(logit)
        gains, bounds = self.gains, self._limiter.upper_bounds
        gains.observer = bounds.observer * self.fractions[0]
        gains.integral = bounds.integral * self.fractions[1]
        gains.proportional = bounds.proportional * self.fractions[2]
        gains.derivative = bounds.derivative * self.fractions[3]
