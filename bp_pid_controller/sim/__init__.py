"""Simulated motors, scenarios, metrics, fitting to logs and offline training. No ROS."""
