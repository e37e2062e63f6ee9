"""The safety envelope, the fault detectors and the supervisor."""
