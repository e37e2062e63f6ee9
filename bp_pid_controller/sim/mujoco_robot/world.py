"""The robot's surroundings, in metres and radians. The origin is its default start pose."""

import math
from typing import NamedTuple

# Along +x the floor rises to a platform, and descends again.
RAMP_ANGLE = math.radians(8.0)
RAMP_START, RAMP_RUN, PLATFORM_LENGTH, RAMP_WIDTH = 0.6, 1.2, 0.5, 1.0
RAMP_HEIGHT = RAMP_RUN * math.tan(RAMP_ANGLE)
RAMP_END = RAMP_START + 2.0 * RAMP_RUN + PLATFORM_LENGTH
WALL_X, WALL_LENGTH = -1.0, 3.0


class Pose(NamedTuple):
    """Of the point on the ground below `base_link`. A positive pitch is nose down."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    pitch: float = 0.0
    yaw: float = 0.0


START_POSES = {
    "floor": Pose(),
    "ramp": Pose(x=RAMP_END - 0.75 * RAMP_RUN, z=0.75 * RAMP_HEIGHT, pitch=RAMP_ANGLE),
    "wall": Pose(x=WALL_X + 0.3, yaw=math.pi),
}


class Box(NamedTuple):
    centre: tuple[float, float, float]
    half_size: tuple[float, float, float]
    pitch: float = 0.0


def build_boxes() -> list[Box]:
    """The two slopes, the platform between them, and the wall."""
    half_width, half_thickness = RAMP_WIDTH / 2.0, 0.1

    def build_slab(x: float, z: float, run: float, pitch: float) -> Box:
        """A box whose top face is centred on (x, 0, z)."""
        centre = (x - half_thickness * math.sin(pitch), 0.0, z - half_thickness * math.cos(pitch))
        return Box(centre, (0.5 * run / math.cos(pitch), half_width, half_thickness), pitch)

    return [
        build_slab(RAMP_START + RAMP_RUN / 2.0, RAMP_HEIGHT / 2.0, RAMP_RUN, -RAMP_ANGLE),
        build_slab((RAMP_START + RAMP_END) / 2.0, RAMP_HEIGHT, PLATFORM_LENGTH, 0.0),
        build_slab(RAMP_END - RAMP_RUN / 2.0, RAMP_HEIGHT / 2.0, RAMP_RUN, RAMP_ANGLE),
        Box((WALL_X - 0.1, 0.0, 0.25), (0.1, WALL_LENGTH / 2.0, 0.25)),
    ]
