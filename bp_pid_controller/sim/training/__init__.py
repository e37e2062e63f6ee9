"""Offline tuning on random simulated motors and robots: the parameters, then the gain network."""

from bp_pid_controller.sim.training.trainer import train_controller

__all__ = ["train_controller"]
