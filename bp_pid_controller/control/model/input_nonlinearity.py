"""The driver's static map from command to drive: a deadband, then a curvature.

drive = sign(command) s x / (1 - x + s x), with x the fraction of the range past the deadband and
s the steepness: 1 is linear, and above 1 most of the drive comes early.
"""

from math import copysign

# Within this drive the inverse crosses the deadband gradually, so that noise cannot flip it.
SOFT_ZONE = 0.003


def compute_drive(command: float, deadband: float, steepness: float) -> float:
    fraction = (abs(command) - deadband) / (1.0 - deadband)
    if fraction <= 0.0:
        return 0.0
    return copysign(steepness * fraction / (1.0 - fraction + steepness * fraction), command)


def compute_drive_sensitivity(command: float, deadband: float, steepness: float) -> complex:
    """Return d drive / d deadband + i d drive / d log steepness."""
    fraction = (abs(command) - deadband) / (1.0 - deadband)
    if fraction <= 0.0:
        return 0j
    divisor = 1.0 - fraction + steepness * fraction
    factor = copysign(steepness, command) * (1.0 - fraction) / (divisor * divisor)
    return -factor / (1.0 - deadband) + 1j * (factor * fraction)


def invert_drive(drive: float, deadband: float, steepness: float) -> float:
    """Return the command that gives `drive`. Beyond full drive it is the identity."""
    size = abs(drive)
    if size >= 1.0:
        return drive
    offset = deadband if size > SOFT_ZONE else deadband * size / SOFT_ZONE
    return copysign(offset + (1.0 - deadband) * size / (size + steepness * (1.0 - size)), drive)


def compute_inverse_slope(drive: float, deadband: float, steepness: float) -> float:
    """Return d command / d drive, outside the deadband."""
    divisor = abs(drive) + steepness * (1.0 - abs(drive))
    return (1.0 - deadband) * steepness / (divisor * divisor)
