"""The gain network's inputs. None has a unit or a sign, so one network serves every motor.

Stored weights depend on these definitions: never change one, and add new inputs at the end.
The innovations are the estimator's, which the gains hardly affect.
"""

from math import log, log1p

from bp_core.network.online import Vector, compute_logistic
from bp_pid_controller.control.estimation.estimate import Estimate
from bp_pid_controller.control.filters import square
from bp_pid_controller.control.laws.reference_model import ReferenceModel
from bp_pid_controller.control.model.linearization import LinearModel

(
    INNOVATION_FEATURE,
    FAST_MEAN_FEATURE,
    SLOW_MEAN_FEATURE,
    MEAN_SIZE_FEATURE,
    SIGN_AGREEMENT_FEATURE,
    NOISE_FEATURE,
    DEAD_TIME_FEATURE,
    INPUT_GAIN_FEATURE,
    ACCELERATION_FALL_FEATURE,
    DAMPING_FEATURE,
    NOISE_RETURN_FEATURE,
    LAG_FRACTION_FEATURE,
    REFERENCE_MOTION_FEATURE,
    STANDSTILL_FEATURE,
    ACCELERATION_STD_FEATURE,
    NOVELTY_FEATURE,
    ELASTICITY_FEATURE,
    LOAD_GAIN_FEATURE,
    SPEED_GAIN_FEATURE,
) = range(19)
FEATURE_COUNT = SPEED_GAIN_FEATURE + 1


class FeatureExtractor:
    def __init__(self, estimate: Estimate, model: LinearModel, reference: ReferenceModel) -> None:
        self._estimate = estimate
        self._model = model
        self._reference = reference
        # Of the normalised innovation. They are test statistics, so their windows are in samples.
        self._fast_mean = self._slow_mean = self._mean_size = 0.0

    def reset(self) -> None:
        self._fast_mean = self._slow_mean = self._mean_size = 0.0

    def write_innovation_features(self, features: Vector, innovation: float) -> None:
        """`innovation` is normalised. Each feature is near 0 in white noise."""
        self._fast_mean += 0.4 * (innovation - self._fast_mean)
        self._slow_mean += 0.12 * (innovation - self._slow_mean)
        self._mean_size += 0.15 * (abs(innovation) - self._mean_size)
        features[INNOVATION_FEATURE] = 0.5 * log1p(square(innovation))
        features[FAST_MEAN_FEATURE] = 0.5 * log1p(square(2.0 * self._fast_mean)) - 0.1
        features[SLOW_MEAN_FEATURE] = 0.5 * log1p(square(4.0 * self._slow_mean)) - 0.2
        features[MEAN_SIZE_FEATURE] = 0.5 * log1p(square(self._mean_size)) - 0.1
        features[SIGN_AGREEMENT_FEATURE] = (
            2.0 * compute_logistic(innovation * self._fast_mean) - 1.0
        )

    def write_model_features(self, features: Vector) -> None:
        """Write the features that are known before the measurement."""
        estimate, reference, gain = self._estimate, self._reference, self._model.feedback_gain
        features[NOISE_FEATURE] = 0.5 * log(30.0 * estimate.noise_std / gain)
        features[DEAD_TIME_FEATURE] = log(0.5 * estimate.dead_time)
        features[INPUT_GAIN_FEATURE] = 0.4 * log(10.0 * gain)
        features[ACCELERATION_FALL_FEATURE] = reference.acceleration_fall
        features[DAMPING_FEATURE] = 1.5 * (1.0 - self._model.pole)
        features[NOISE_RETURN_FEATURE] = estimate.noise_return
        features[LAG_FRACTION_FEATURE] = estimate.lag / estimate.dead_time
        features[REFERENCE_MOTION_FEATURE] = 0.5 * log1p(reference.motion / estimate.noise_std)
        features[STANDSTILL_FEATURE] = 1.0 / (1.0 + square(reference.speed / 0.005))
        features[ACCELERATION_STD_FEATURE] = log1p(5.0 * estimate.log_acceleration_std)
        features[NOVELTY_FEATURE] = estimate.novelty
        features[ELASTICITY_FEATURE] = estimate.elasticity
        features[LOAD_GAIN_FEATURE] = 0.5 * log(1e-4 + abs(estimate.load_gain) * gain) + 2.0
        features[SPEED_GAIN_FEATURE] = 2.0 * estimate.speed_gain
