"""A differential-drive robot in MuJoCo, with DC motors, encoders, a ramp and a wall."""

from pathlib import Path

URDF_PATH = Path(__file__).with_name("robot.urdf")
JOINTS = ("left_wheel", "right_wheel")
