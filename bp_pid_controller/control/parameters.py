"""Every tunable parameter of the control core, with its unit.

"speed" is a fraction of max_speed, and "drive" and "command" are fractions of full scale.
`bp-pid train` searches the fields made by `search`, starting from the values here, and stores its
result with the gain network. The safety parameters are never searched.
"""

from dataclasses import dataclass, field
from typing import Any


def define(value: float, unit: str) -> Any:
    return field(default=value, metadata={"unit": unit, "is_searched": False})


def search(value: float, unit: str) -> Any:
    return field(default=value, metadata={"unit": unit, "is_searched": True})


@dataclass(frozen=True)
class MeasurementParameters:
    period_time_constant: float = define(1.0, "s")
    rate_tolerance: float = define(1.3, "ratio")  # of periods that count as the same rate
    early_fraction: float = define(0.3, "periods")  # an earlier call joins the next sample
    min_outlier: float = define(0.15, "speed")
    min_dropout: float = define(0.05, "speed")  # the same for a measurement of exactly zero
    max_noise_peak: float = define(0.15, "speed")  # that reaches the law unfiltered
    command_allowance: float = define(2.5, "speed/command")  # widens the gate after a change
    command_time_constant: float = define(0.2, "s")


@dataclass(frozen=True)
class PriorParameters:
    """Drift is process noise. It and inflation are fractions of the prior variance."""

    load_std: float = search(0.022, "drive")
    acceleration: float = define(9.0, "speed/s/drive")
    log_acceleration_std: float = search(1.1, "log")
    damping: float = define(0.85, "drive/speed")
    damping_std: float = define(0.35, "drive/speed")
    drag_std: float = search(0.08, "drive/speed^2")
    friction: float = define(0.02, "drive")
    friction_std: float = search(0.031, "drive")
    deadband: float = search(0.048, "command")
    deadband_std: float = search(0.051, "command")
    curvature_std: float = search(0.21, "log")
    delay: float = define(1.25, "samples")
    delay_std: float = search(0.59, "samples")
    lag: float = define(0.3, "samples")
    lag_std: float = search(0.19, "samples")
    timing_std: float = define(0.005, "s")  # widens the last two in a fast loop
    inertia_ratio: float = define(0.08, "ratio")
    inertia_ratio_std: float = search(0.1, "ratio")
    resonance: float = define(12.0, "Hz")
    log_resonance_std: float = define(0.4, "log")
    load_drift: float = search(0.099, "1/s")
    inertia_drift: float = search(0.0052, "1/s")
    static_drift: float = search(0.00069, "1/s")
    shape_drift: float = search(0.0058, "1/s")
    timing_drift: float = search(0.0026, "1/s")
    max_drift_fraction: float = search(0.043, "fraction")
    inertia_inflation: float = search(0.0054, "fraction")
    static_inflation: float = search(4e-05, "fraction")
    shape_inflation: float = search(0.00047, "fraction")
    mode_inflation: float = search(0.0037, "fraction")
    max_inflated_inertia_std: float = search(0.5, "log")


@dataclass(frozen=True)
class NoiseParameters:
    time_constant: float = define(11.0, "s")
    peak_time_constant: float = define(1.0, "s")
    variance_margin: float = search(1.5, "ratio")  # an encoder is quiet between rare count slips
    max_variance_ratio: float = search(13.0, "ratio")
    correlation_bias: float = search(0.064, "correlation")  # that the load estimate absorbs


@dataclass(frozen=True)
class EstimatorParameters:
    model_error: float = search(0.15, "fraction")  # of each predicted change of speed
    timing_error: float = search(0.42, "fraction")  # of the change of that change
    stiction_sensitivity: float = search(0.42, "fraction")
    huber_threshold: float = search(2.6, "sigma")
    max_acceleration_step: float = search(0.49, "log")
    max_unexcited_fall: float = search(0.32, "log")
    bias_weight: float = define(0.32, "fraction")  # of an innovation in their recent mean
    bias_threshold: float = search(2.0, "variances")
    speed_inflation: float = search(0.19, "variances")
    load_inflation: float = search(0.0039, "variances")
    load_time_constant: float = define(0.15, "s")
    novelty_time_constant: float = search(0.47, "s")
    max_start_delay: float = define(0.35, "s")
    selection_time: float = define(3.0, "s")
    switch_margin: float = define(0.4, "log likelihood")
    prune_margin: float = define(20.0, "log likelihood")
    min_elastic_ratio: float = search(0.2, "ratio")
    inertia_drop_threshold: float = define(3.6, "sigma")
    max_load_step: float = define(0.4, "drive")
    max_inertia_ratio: float = define(15.0, "ratio")


@dataclass(frozen=True)
class AdaptationParameters:
    hold_time: float = define(1.5, "s")  # of adaptation after an excitation
    min_move: float = define(0.008, "speed")
    noise_fraction: float = search(0.27, "sigma")  # the same, if it is larger
    min_step: float = define(0.05, "speed")
    max_biased_fraction: float = define(0.3, "fraction")
    bias_time: float = define(0.4, "s")  # over which that fraction is averaged
    disturbance_threshold: float = search(12.0, "variances")


@dataclass(frozen=True)
class ReferenceParameters:
    smoothing: float = search(0.18, "samples")
    uncertain_smoothing: float = search(1.2, "samples/variance")
    novel_smoothing: float = search(0.044, "s")
    noisy_smoothing: float = search(0.089, "s")
    reserve: float = search(0.083, "fraction")
    uncertain_reserve: float = search(0.12, "fraction/sigma")
    startup_reserve: float = define(0.35, "fraction")
    fall_time_constant: float = search(6.1, "s")
    mode_damping: float = define(0.72, "damping ratio")
    max_lead: float = search(0.028, "speed")
    max_lead_fraction: float = search(0.048, "fraction")
    max_small_step: float = define(0.05, "speed")
    noisy_time: float = define(0.7, "s")
    unloaded_acceleration: float = define(25.0, "speed/s/drive")  # of a wheel off the ground
    min_unmeasured_drive: float = define(0.3, "drive")
    unloaded_overrun: float = define(0.2, "speed")


@dataclass(frozen=True)
class GainLimitParameters:
    max_loop_gain: float = define(1.1, "1/dead time")  # stable on a motor 1.5 times as strong
    averaging_length: float = define(16.0, "dead times")
    novelty_derating: float = search(0.043, "s")
    acceleration_derating: float = search(0.64, "1/variance")
    max_innovation_load: float = search(0.22, "drive")
    startup_time: float = define(0.25, "s")


@dataclass(frozen=True)
class LearningParameters:
    trained_rate: float = define(0.01, "weight/window")
    blank_rate: float = define(0.1, "weight/window")
    max_weight_distance: float = define(8.0, "weight")
    gain_mismatch: float = define(1.1, "ratio")
    delay_mismatch: float = define(0.2, "samples")
    excess_gain_weight: float = define(0.2, "cost")
    output_weight: float = define(1e-3, "cost")


@dataclass(frozen=True)
class LoadNetworkParameters:
    learning_time: float = define(1.0, "s")
    learning_cycles: float = define(2.0, "cycles")
    phase_gain: float = define(2.0, "ratio")  # to the learning rate of the weights
    lock_gain: float = define(0.15, "ratio")
    mean_time_constant: float = define(1.0, "s")
    gate_time_constant: float = define(0.1, "s")
    transient_weight: float = define(0.1, "fraction")
    min_speed: float = define(0.01, "speed")
    min_amplitude: float = define(0.015, "drive")
    noise_weight: float = define(0.2, "fraction")
    max_encoder_error: float = define(0.025, "fraction")


@dataclass(frozen=True)
class StandstillParameters:
    settle_time: float = define(0.4, "s")
    ramp_rate: float = define(0.6, "command/s")
    creep_time_constant: float = define(2.0, "s")
    creep_threshold: float = define(12.0, "variances")
    stopped_speed: float = define(0.02, "speed")
    displacement_tolerance: float = define(0.002, "speed s")
    max_displacement: float = define(0.015, "speed s")
    position_gain: float = define(2.0, "1/s")


@dataclass(frozen=True)
class EnvelopeParameters:
    margin: float = define(0.15, "speed")
    unknown_margin: float = define(0.45, "speed")
    # A motor whose polarity is not confirmed is taken to be both of these at once.
    voltage_acceleration: float = define(30.0, "speed/s/drive")
    torque_acceleration: float = define(5.0, "speed/s/drive")
    torque_friction: float = define(0.04, "drive")
    min_top_speed: float = define(0.7, "speed")
    pulse_reserve: float = define(0.35, "fraction")  # of the range, for the breakaway pulse
    max_coasting_rate: float = define(0.08, "speed/s")  # that friction is trusted for
    max_unconfirmed_load: float = define(0.05, "drive")
    model_error: float = define(0.1, "log")  # of the acceleration
    model_std: float = define(0.5, "sigma")
    pulse_std: float = define(1.5, "sigma")
    min_response_time: float = define(0.04, "s")
    max_silent_time: float = define(0.4, "s")
    min_response: float = define(0.004, "speed")
    response_threshold: float = define(6.5, "sigma")
    max_filter_time: float = define(0.35, "s")
    response_fraction: float = define(0.12, "fraction")  # of what the response has to explain
    min_load_lead: float = define(0.12, "drive")
    correlation_time: float = define(1.5, "s")  # of the longest window
    correlation_floor: float = define(4.0, "sigma")
    min_lead: float = define(0.3, "ratio")
    min_drive: float = define(0.02, "drive")  # whose effect on the speed is certain
    correlation_threshold: float = define(4.0, "log likelihood")
    drift_fraction: float = define(0.004, "drive")  # a slower drift is no response
    max_delay: float = define(0.25, "s")  # of an unknown motor


@dataclass(frozen=True)
class TestSignalParameters:
    constant_time: float = define(0.4, "s")  # after which a constant measurement is tested
    min_amplitude: float = define(0.002, "command")
    growth_time: float = define(0.08, "s")  # of the amplitude, by a factor of e
    swing: float = define(0.1, "speed")  # of a turning motor
    dip_time: float = define(0.3, "s")  # in which a dip nears the swing
    slowing_drive: float = define(0.1, "drive")  # below what holds the load, between pulses
    coast_time: float = define(0.15, "s")  # after the dead time
    max_pulse_time: float = define(0.04, "s")
    timeout: float = define(1.5, "s")


@dataclass(frozen=True)
class DetectorParameters:
    invalid_time: float = define(1.5, "s")
    open_loop_time: float = define(0.3, "s")  # of outliers, before the command goes to zero
    flip_time: float = define(0.25, "s")
    frozen_time: float = define(1.0, "s")
    min_frozen_error: float = define(0.1, "speed")
    max_outlier_fraction: float = define(0.2, "fraction")
    max_scatter: float = define(0.15, "speed")  # of the response threshold
    step_time_constant: float = define(0.05, "s")
    outlier_time: float = define(0.6, "s")
    overspeed_time: float = define(0.8, "s")
    overload_time: float = define(1.2, "s")
    saturation_time: float = define(2.0, "s")


@dataclass(frozen=True)
class SupervisorParameters:
    checkpoint_interval: float = define(0.75, "s")
    min_oscillation: float = define(0.02, "speed")
    large_oscillation: float = define(0.08, "speed")
    max_half_cycle: float = define(0.4, "s")
    gain_backoff: float = define(0.75, "ratio")  # for each half cycle
    min_gain_scale: float = define(0.3, "ratio")
    recovery_time: float = define(3.0, "s")
    mean_load_time: float = define(1.0, "s")
    sparse_speed: float = define(0.08, "speed")  # below it, an edge-timed sensor updates rarely
    degraded_kp: float = define(0.2, "command/speed")
    degraded_ki: float = define(1.5, "command/speed/s")


@dataclass(frozen=True)
class Parameters:
    measurement: MeasurementParameters = field(default_factory=MeasurementParameters)
    prior: PriorParameters = field(default_factory=PriorParameters)
    noise: NoiseParameters = field(default_factory=NoiseParameters)
    estimator: EstimatorParameters = field(default_factory=EstimatorParameters)
    adaptation: AdaptationParameters = field(default_factory=AdaptationParameters)
    reference: ReferenceParameters = field(default_factory=ReferenceParameters)
    gain_limit: GainLimitParameters = field(default_factory=GainLimitParameters)
    learning: LearningParameters = field(default_factory=LearningParameters)
    load_network: LoadNetworkParameters = field(default_factory=LoadNetworkParameters)
    standstill: StandstillParameters = field(default_factory=StandstillParameters)
    envelope: EnvelopeParameters = field(default_factory=EnvelopeParameters)
    test_signal: TestSignalParameters = field(default_factory=TestSignalParameters)
    detector: DetectorParameters = field(default_factory=DetectorParameters)
    supervisor: SupervisorParameters = field(default_factory=SupervisorParameters)
