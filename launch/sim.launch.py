"""The speed controller on a simulated motor. docs/simulation.md has examples."""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from bp_core.files import expand_user_path
from bp_core.ros.parameter_files import merge_parameter_files
from bp_pid_controller import TUNERS
from bp_pid_controller.sim.presets import PRESETS

PACKAGE = "bp_pid_controller"
FROM_CONFIG = "config"


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "config",
                default_value="sim.yaml",
                description="Parameters of both nodes: a path, or a file in the package's config/.",
            ),
            DeclareLaunchArgument(
                "preset",
                default_value=FROM_CONFIG,
                choices=[FROM_CONFIG, *PRESETS],
                description="The motor. It also sets the controller's max_speed and max_command.",
            ),
            DeclareLaunchArgument(
                "tuner",
                default_value=FROM_CONFIG,
                choices=[FROM_CONFIG, *TUNERS],
                description="What sets the gains.",
            ),
            DeclareLaunchArgument(
                "namespace", default_value="", description="Namespace of both nodes."
            ),
            DeclareLaunchArgument(
                "use_sim_time",
                default_value="false",
                description="Run both nodes on the time from /clock.",
            ),
            DeclareLaunchArgument(
                "publish_clock",
                default_value=LaunchConfiguration("use_sim_time"),
                description="The plant publishes /clock. Set it false if another simulator does.",
            ),
            OpaqueFunction(function=create_nodes),
        ]
    )


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    config = expand_user_path(arguments["config"])
    shipped = Path(get_package_share_directory(PACKAGE), "config", config)
    if shipped.is_file() and not config.is_file():
        config = shipped

    def is_set(name: str) -> bool:
        return IfCondition(arguments[name]).evaluate(context)

    controller: dict[str, object] = {"use_sim_time": is_set("use_sim_time")}
    plant = controller | {"publish_clock": is_set("publish_clock")}
    if arguments["preset"] != FROM_CONFIG:
        motor = PRESETS[arguments["preset"]]
        plant["preset"] = arguments["preset"]
        controller |= {"max_speed": motor.top_speed, "max_command": motor.max_command}
    if arguments["tuner"] != FROM_CONFIG:
        controller["tuner"] = arguments["tuner"]
    return [
        Node(
            package=PACKAGE,
            executable=executable,
            name=executable,
            namespace=arguments["namespace"],
            parameters=[merge_parameter_files(config, overrides)],
            output="screen",
            on_exit=Shutdown(),
        )
        for executable, overrides in (("motor_plant_node", plant), ("bp_pid_node", controller))
    ]
