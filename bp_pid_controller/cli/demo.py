"""`bp-pid demo`."""

from argparse import Namespace
from pathlib import Path

from bp_core.files import get_plot_format
from bp_core.ros.run import require_ros


def main(options: Namespace) -> int:
    plot = options.plot or Path("bp_pid_robot.png" if options.robot else "bp_pid_demo.png")
    get_plot_format(plot)
    require_ros("the demo")
    if options.robot:
        from bp_pid_controller.ros.demo.robot_demo import run_robot_demo

        return run_robot_demo(plot, options.tuner)
    from bp_pid_controller.ros.demo.motor_demo import run_motor_demo

    return run_motor_demo(plot, options.tuner)
