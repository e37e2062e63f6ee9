"""Validation of the arguments of `BpPid`."""

import math
from numbers import Real

from bp_core.errors import InputError
from bp_pid_controller.control.status import Gains

# Wide enough for any unit, and narrow enough that ratios and squares of settings stay finite.
MIN_SETTING, MAX_SETTING = 1e-12, 1e12


def validate_number(name: str, value: object, *, may_be_zero: bool = False) -> float:
    """Return `value` as a float, or raise `InputError` with its name and the allowed range."""
    lowest = 0.0 if may_be_zero else MIN_SETTING
    if isinstance(value, bool) or not isinstance(value, Real) or not lowest <= value <= MAX_SETTING:  # type: ignore[operator]
        raise InputError(
            f"{name} must be a number from {lowest:g} to {MAX_SETTING:g}, not {value!r}"
        )
    return float(value)


def validate_limit(name: str, value: object, *, may_be_zero: bool = False) -> float:
    """As `validate_number`, where None or infinity means unlimited."""
    if value is None or value == math.inf:
        return math.inf
    return validate_number(name, value, may_be_zero=may_be_zero)


def validate_gains(kp: object, ki: object, kd: object) -> Gains:
    """The gains of the `fixed` tuner. One that is None is zero."""
    named = {"kp": kp, "ki": ki, "kd": kd}.items()
    gains = Gains(
        *(0.0 if g is None else validate_number(name, g, may_be_zero=True) for name, g in named)
    )
    if not (gains.kp or gains.ki):
        raise InputError("the tuner 'fixed' needs kp or ki above 0")
    return gains
