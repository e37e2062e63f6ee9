"""`bp-pid demo --robot`: the controller drives the MuJoCo robot round a course, over ROS 2."""

from pathlib import Path

from bp_core.extras import import_extra
from bp_pid_controller.config_files import find_driver_config
from bp_pid_controller.ros.demo.client import run_simulation
from bp_pid_controller.ros.demo.course_runner import run_course
from bp_pid_controller.sim.mujoco_robot.course import COURSE, Segment
from bp_pid_controller.sim.mujoco_robot.course_plot import plot_course

REAL_TIME_FACTOR = 3.0
TIMEOUT = 25.0  # real seconds without progress


def run_robot_demo(plot: Path, tuner: str) -> int:
    """Print the run's progress and figures, save its plot, and return the exit status."""
    import_extra("mujoco", "--robot")
    print(
        f"bp_pid_node (tuner {tuner}) drives the MuJoCo robot from cmd_vel, at up to "
        f"{REAL_TIME_FACTOR:g} times real time.\n",
        flush=True,
    )
    nodes: dict = {
        "robot_plant_node": [{"publish_clock": True, "real_time_factor": REAL_TIME_FACTOR}],
        "bp_pid_node": [find_driver_config("mujoco"), {"use_sim_time": True, "tuner": tuner}],
    }
    with run_simulation(nodes) as ros_arguments:
        log = run_course(COURSE, TIMEOUT, _print_segment, ros_arguments)
    print(
        f"\nDistance driven       {log.distance:.1f} m"
        f"\nOdometry error        {100 * log.final_error:.1f} cm at the end "
        f"({log.final_error / log.distance:.2%} of the distance)"
        f"\nDrift on the ramp     {1000 * log.silent_drift:.1f} mm with cmd_vel silent"
        f"\nFault                 {log.fault or 'none'}"
    )
    plot_course(log, plot)
    print(f"Plot of the path and the odometry: {plot}")
    return 1 if log.fault else 0


def _print_segment(time: float, segment: Segment) -> None:
    print(f"{time:5.1f} s  {segment.description}", flush=True)
