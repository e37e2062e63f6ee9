"""Gain scheduling: features, the gain network and the gain limiter."""
