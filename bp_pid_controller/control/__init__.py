"""The control core. docs/controller.md and docs/safety.md describe it.

Inside it, speed is a fraction of `max_speed` and the command a fraction of `max_command`. Drive is
the command after the driver's deadband and curvature. Times are in seconds unless stated.
"""
