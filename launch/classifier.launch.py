"""The speech classifier and its audio source. docs/voice.md has examples."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from bp_classifier import load
from bp_core.errors import InputError
from bp_core.files import expand_user_path

ARGUMENTS = {
    "audio": ("microphone", "`microphone`, an audio file, or `none` if another node publishes."),
    "model": ("", "Model file, for audio or tables. Empty for the shipped model."),
    "device": ("", "A part of the microphone's name. Empty for the default."),
    "sample_rate": ("16000", "Sample rate of the audio topic, in Hz."),
    "sensitivity": ("", "From 0 to 1: higher misses fewer words. Empty for 0.5."),
    "channel": ("", "The channel of a microphone array or file, from 0. Empty for the mean."),
    "classifier_config": ("", "A file of further parameters for speech_classifier_node."),
    "wait_for": ("audio", "A file plays once these topics, between commas, have subscribers."),
    "namespace": ("", "Namespace of the nodes."),
}


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=create_nodes)])


def create_nodes(context: LaunchContext) -> list[Node]:
    arguments = context.launch_configurations
    audio = arguments["audio"]
    config = arguments["classifier_config"]
    configs = [expand_user_path(config)] if config else []
    recordings = [] if audio in ("microphone", "none") else [expand_user_path(audio)]
    for path in (*configs, *recordings):
        if not path.is_file():
            raise InputError(f"there is no file {path}")
    has_source = audio != "none" and load(arguments["model"] or None).input == "audio"
    if recordings and not has_source:
        raise InputError(
            f"{arguments['model']} was trained on a table, and cannot classify {audio}"
        )

    def select_arguments(*names: str) -> dict[str, ParameterValue]:
        """Those that are set, as text: the nodes convert and validate them."""
        given = filter(arguments.get, names)
        return {name: ParameterValue(arguments[name], value_type=str) for name in given}

    def create_node(executable: str, *parameters: object, **more: object) -> Node:
        return Node(
            package="bp_pid_controller",
            executable=executable,
            name=executable,
            namespace=arguments["namespace"],
            parameters=list(parameters),
            output="screen",
            **more,
        )

    defaults = select_arguments("sample_rate") | {"reliable": has_source}
    overrides = select_arguments("model", "sensitivity", *(() if has_source else ("channel",)))
    classifier = create_node(
        "speech_classifier_node", defaults, *configs, overrides, on_exit=Shutdown()
    )
    if not has_source:
        return [classifier]
    source = select_arguments("sample_rate", "device", "channel") | {
        "file": ParameterValue("" if audio == "microphone" else audio, value_type=str),
        "wait_for": arguments["wait_for"].split(","),
    }
    return [classifier, create_node("audio_source_node", source, on_exit=shut_down_on_failure)]


def shut_down_on_failure(event: ProcessExited, context: LaunchContext) -> list[Shutdown]:
    """A file that has ended leaves the other nodes running; a source that has failed does not."""
    return [Shutdown()] if event.returncode and not context.is_shutdown else []
