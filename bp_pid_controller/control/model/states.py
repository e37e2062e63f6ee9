"""The state vector of the motor model, and its bounds."""

from math import inf, log, tau

(
    SPEED,
    FILTERED_SPEED,  # after the second lag
    MEASUREMENT,  # the predicted measurement, noise included
    MODE_VELOCITY,  # of an elastic coupling; it adds to the motor's speed
    MODE_DISPLACEMENT,
    NOISE,  # in the last measurement
    LOAD,  # drive
    LOG_ACCELERATION,  # of speed per second for each unit of drive; the first parameter
    DAMPING,  # drive per speed: back-EMF and viscous friction
    DRAG,  # drive per squared speed
    FRICTION,  # drive
    DEADBAND,  # command
    CURVATURE,  # log of the input nonlinearity's steepness
    DELAY,  # samples
    LAG,  # samples: winding, driver and speed filter together
    INERTIA_RATIO,  # of the load to the motor
    LOG_RESONANCE,  # of rad/s
) = range(17)
STATE_COUNT = LOG_RESONANCE + 1
FIRST_PARAMETER = LOG_ACCELERATION
DYNAMIC_COUNT = LOAD  # the states before LOAD; the others are random walks

MAX_DELAY = 100  # samples
# fmt: off
LOWER_BOUNDS = (-inf,) * DYNAMIC_COUNT + (
    -1.5, log(0.05), 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.01, log(tau * 2.0),
)
UPPER_BOUNDS = (inf,) * DYNAMIC_COUNT + (
    1.5, log(500.0), 5.0, 5.0, 0.5, 0.75, 3.0, 1.0 * MAX_DELAY, 100.0, 5.0, log(2e4),
)
# fmt: on
