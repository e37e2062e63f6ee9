"""The one exception for input that the user can correct."""


class InputError(ValueError):
    """A bad value, file or option. Programs print its message and no traceback."""
