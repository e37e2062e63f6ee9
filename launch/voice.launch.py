"""From audio to a simulated motor or robot. Voice is no emergency stop.

It also takes the arguments of classifier.launch.py, and of sim.launch.py or robot.launch.py.
"""

from pathlib import Path

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from bp_core.errors import InputError
from bp_core.files import expand_user_path
from bp_core.ros.parameter_files import merge_parameter_files

PACKAGE = "bp_pid_controller"
SHARE = Path(get_package_share_directory(PACKAGE))
# For each plant: its launch file, the voice node's output, and the topics that must have a
# subscriber before a file plays.
PLANTS = {
    "motor": ("sim.launch.py", "setpoint", "audio,speech/result,setpoint,command"),
    "robot": ("robot.launch.py", "cmd_vel", "audio,speech/result,cmd_vel,commands"),
    "none": (None, None, "audio,speech/result"),
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "commands",
                default_value=str(SHARE / "config" / "voice_commands.yaml"),
                description="The file that maps words to motion.",
            ),
            DeclareLaunchArgument(
                "plant",
                default_value="motor",
                choices=[*PLANTS],
                description="What to simulate. `none` is for hardware that is launched separately.",
            ),
            OpaqueFunction(function=start_plant),
            include_launch_file("classifier.launch.py"),
            OpaqueFunction(function=start_voice_node),
        ]
    )


def include_launch_file(name: str) -> IncludeLaunchDescription:
    return IncludeLaunchDescription(PythonLaunchDescriptionSource(str(SHARE / "launch" / name)))


def start_plant(context: LaunchContext) -> list[Action]:
    arguments = context.launch_configurations
    commands = expand_user_path(arguments["commands"])
    if not commands.is_file():
        raise InputError(f"commands: there is no file {commands}")
    launch_file, _, topics = PLANTS[arguments["plant"]]
    arguments.setdefault("wait_for", topics)
    return [include_launch_file(launch_file)] if launch_file else []


def start_voice_node(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    _, output, _ = PLANTS[arguments["plant"]]
    overrides = {"output": output} if output else {}
    node = Node(
        package=PACKAGE,
        executable="voice_command_node",
        name="voice_command_node",
        namespace=arguments["namespace"],
        parameters=[merge_parameter_files(expand_user_path(arguments["commands"]), overrides)],
        output="screen",
        on_exit=Shutdown(),
    )
    return [node]
