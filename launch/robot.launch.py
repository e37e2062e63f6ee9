"""hardware.launch.py on a MuJoCo robot, ready for `cmd_vel`. See docs/simulation.md."""

from pathlib import Path

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from bp_core.ros.parameter_files import merge_parameter_files
from bp_pid_controller.sim.mujoco_robot import URDF_PATH
from bp_pid_controller.sim.mujoco_robot.world import START_POSES

PACKAGE = "bp_pid_controller"
ARGUMENTS = {
    "lifted": ("false", "Start with the wheels off the ground."),
    "controller": ("true", "False starts only the robot, for `bp-pid commission`."),
    "config": ("", "The controller's parameter file, as for hardware.launch.py."),
    "plant_config": ("", "A parameter file for robot_plant_node, such as one with wiring faults."),
    "namespace": ("", "Namespace of the nodes."),
    "use_sim_time": ("false", "The robot publishes /clock, in lockstep with the controller."),
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "start", default_value="floor", choices=[*START_POSES], description="Initial pose."
            ),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in ARGUMENTS.items()
            ),
            OpaqueFunction(function=create_actions),
        ]
    )


def create_actions(context: LaunchContext) -> list[Action]:
    arguments = context.launch_configurations
    is_lifted, has_controller, use_sim_time = (
        IfCondition(arguments[name]).evaluate(context)
        for name in ("lifted", "controller", "use_sim_time")
    )
    plant = {"start": arguments["start"], "lifted": is_lifted, "publish_clock": use_sim_time}
    files = [Path(arguments["plant_config"])] if arguments["plant_config"] else []
    actions = [
        Node(
            package=PACKAGE,
            executable="robot_plant_node",
            namespace=arguments["namespace"],
            parameters=[merge_parameter_files(plant, *files)],
            output="screen",
            on_exit=Shutdown(),
        )
    ]
    if "robot_state_publisher" in get_packages_with_prefixes():  # the wheels' frames, for RViz
        description = {"robot_description": URDF_PATH.read_text(), "use_sim_time": use_sim_time}
        actions.append(
            Node(
                package="robot_state_publisher",
                executable="robot_state_publisher",
                namespace=arguments["namespace"],
                parameters=[merge_parameter_files(description)],
            )
        )
    if has_controller:
        path = Path(get_package_share_directory(PACKAGE), "launch", "hardware.launch.py")
        source = PythonLaunchDescriptionSource(str(path))
        actions.append(IncludeLaunchDescription(source, launch_arguments=[("driver", "mujoco")]))
    return actions
