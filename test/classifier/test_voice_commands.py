from dataclasses import fields

import pytest

from bp_classifier.ros.voice_command_node import INTERFACE
from bp_classifier.voice_commands import VoiceCommands
from bp_core.errors import InputError


def make_commands(**changes):
    settings = {parameter.name: parameter.default for parameter in INTERFACE.parameters} | changes
    return VoiceCommands(*(settings[field.name] for field in fields(VoiceCommands)))


def say_phrases(commands, text, probability=0.95, now=0.0):
    """The setpoint after each comma-separated phrase. `probability` is that of its last word."""
    setpoints = []
    for phrase in text.split(","):
        *first_words, last_word = phrase.split()
        for word, value in [*((word, 0.95) for word in first_words), (last_word, probability)]:
            commands.handle_word(word, {"stop": 0.0, "marvin": 0.0, word: value}, now)
        setpoints.append(commands.setpoint)
    return setpoints


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "marvin go, marvin up, marvin up, marvin up, marvin go, down, stop",
            [10, 15, 20, 20, 20, 15, 0],
        ),
        ("go, marvin, go, up, go", [0, 0, 10, 10, 10]),
        ("marvin up, marvin down, marvin yes go, marvin stop go", [0, 0, 0, 0]),
        ("marvin go, down, down, marvin up", [10, 5, 0, 0]),
    ],
)
def test_only_the_word_after_the_wake_word_starts_or_speeds_up(text, expected):
    assert say_phrases(make_commands(), text) == expected


def test_the_wake_word_expires():
    commands = make_commands()
    assert say_phrases(commands, "marvin") + say_phrases(commands, "go", now=2.6) == [0, 0]


def test_without_wake_words_or_a_timeout_go_runs_until_stop():
    commands = make_commands(wake_words=[""], motion_timeout=0)
    assert say_phrases(commands, "go, up") == [10, 15]
    assert not commands.check_timeouts(1e9)


def test_motion_ends_unless_a_wake_word_and_command_renew_it():
    commands = make_commands()
    say_phrases(commands, "marvin go")
    say_phrases(commands, "marvin up", now=8)
    say_phrases(commands, "go, down, marvin", now=17)
    assert (commands.check_timeouts(17.9), commands.setpoint) == (False, 10)
    assert (commands.check_timeouts(18), commands.setpoint) == (True, 0)


def test_a_turn_needs_the_wake_word_and_ends():
    commands = make_commands()
    directions = []
    for phrase in ("left", "marvin left", "stop", "marvin right", "down", "marvin left"):
        say_phrases(commands, phrase)
        directions.append(commands.turn_direction)
    assert directions == [0, 1, 0, -1, 0, 1]
    commands.check_timeouts(2.0)
    assert not commands.is_moving


def test_low_confidence_only_slows_or_stops():
    commands = make_commands()
    assert say_phrases(commands, "marvin go, marvin", 0.4) + say_phrases(commands, "go") == [0] * 3
    say_phrases(commands, "marvin go")
    assert say_phrases(commands, "marvin up, down", 0.4) == [10, 5]
    commands.handle_word("up", {"up": 0.7, "stop": 0.25}, 0.0)
    assert commands.setpoint == 0


def test_presets_need_the_wake_word_unless_they_slow_down():
    commands = make_commands(presets=["no=-5", "yes = 8"])
    text = "yes, marvin go, yes, no, marvin no, marvin up, down, down"
    assert say_phrases(commands, text) == [0, 10, 8, 8, -5, -10, -5, 0]


@pytest.mark.parametrize(
    ("other_word", "setting"), [("marvin", "stop_words"), ("stop", "wake_words")]
)
def test_a_model_without_the_stop_or_wake_word_never_starts_the_motor(other_word, setting):
    commands = make_commands()
    with pytest.raises(InputError, match=f"none of the {setting}"):
        commands.handle_word("go", {"go": 0.99, other_word: 0.0}, 0.0)
    assert commands.setpoint == 0


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"presets": ["left"]}, "word=speed"),
        ({"presets": ["yes=nan"]}, "beyond max_speed"),
        ({"presets": ["stop=5"]}, "more than one meaning"),
        ({"start_speed": 25}, "beyond max_speed"),
    ],
)
def test_bad_settings_are_refused_by_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        make_commands(**changes)
