"""The units that a log may use."""

import math

TIME_UNITS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0}  # in seconds
SPEED_UNITS = {"rad/s": 1.0, "rpm": math.tau / 60.0, "deg/s": math.tau / 360.0, "rev/s": math.tau}
