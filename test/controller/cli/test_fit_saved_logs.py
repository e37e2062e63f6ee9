"""`bp-pid fit` on logs in the forms that real tools save."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import yaml
from openpyxl import Workbook
from scipy.signal import lfilter

from bp_pid_controller.cli import main

SAVED_FILES = Path(__file__).parents[2] / "data/saved_files"
PERIOD, GAIN, TIME_CONSTANT, DELAY = 0.01, 3.0, 0.12, 0.04
FORWARD = np.repeat([0.0, 90.0, 200.0, 60.0, 150.0], 100)
REVERSING = np.repeat([0.0, 90.0, 200.0, -70.0, -160.0], 100)
TIME = np.arange(500) * PERIOD


def simulate(command, noise=0.5):
    pole = math.exp(-PERIOD / TIME_CONSTANT)
    speed = lfilter([0.0] * round(DELAY / PERIOD + 1) + [GAIN * (1 - pole)], [1, -pole], command)
    return speed + np.random.default_rng(0).normal(0.0, noise, len(speed))


def format_rows(template, *columns):
    return [template.format(*row) for row in zip(*columns, strict=True)]


def format_csv(**columns):
    return [",".join(columns), *format_rows(",".join(["{}"] * len(columns)), *columns.values())]


def assert_true_model(result, gain=GAIN):
    assert result["gain"] == pytest.approx(gain, rel=0.03)
    assert result["time_constant"] == pytest.approx(TIME_CONSTANT, rel=0.08)
    assert result["delay"] == pytest.approx(DELAY, abs=0.007)


@pytest.fixture
def fit(tmp_path, capsys):
    """Fits a path or a list of lines. Returns the JSON result, or stderr for `status` 1."""

    def run(log, *options, status=0):
        if not isinstance(log, Path):
            lines, log = log, tmp_path / "log.txt"
            log.write_text("\n".join(lines) + "\n")
        assert main(["fit", str(log), "--json", *map(str, options)]) == status, capsys.readouterr()
        captured = capsys.readouterr()
        return captured.err if status else json.loads(captured.out)

    return run


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("step_with_creep.csv", {"gain": 2.05, "time_constant": 0.5}),
        ("runs_with_gaps.csv", {"gain": 9, "time_constant": 0.05, "delay": 0.1, "runs": 4}),
        (
            "servo_pulse.csv",
            {"gain": 0.06, "time_constant": 0.156, "neutral": 1500, "max_command": 400},
        ),
        ("plotjuggler_sparse.csv", {"rows": 304}),
        ("vesc_tool.csv --speed erpm", {}),
        ("terminal_capture.log", {"rows": 300}),
        ("arduino_plotter.txt", {}),
        ("arduino_monitor.txt", {}),
        ("pwm_and_direction.csv", {}),
        ("log.jsonl", {}),
    ],
)
def test_saved_files(fit, arguments, expected):
    name, *options = arguments.split()
    result, expected = (
        fit(SAVED_FILES / name, *options),
        {"gain": 2, "time_constant": 0.2} | expected,
    )
    assert {key: result[key] for key in expected} == pytest.approx(expected, rel=0.02)


def test_the_report_says_what_was_read(capsys):
    assert main(["fit", str(SAVED_FILES / "terminal_capture.log"), "--no-plot"]) == 0
    report = capsys.readouterr().out
    assert "Read 300 rows" in report and "time: time_ms, in ms; command: pwm; speed: rpm" in report
    assert "line 1: before the header" in report and "line 303: the last line is trunc" in report


@pytest.mark.parametrize("idle_rows", [0, 1, 3, 12, 80])
@pytest.mark.parametrize("drift", [-0.1, 0.0, 0.12])
def test_one_step_with_drift(fit, idle_rows, drift):
    command = 120.0 * (np.arange(500) >= idle_rows)
    speed = simulate(command, 3.0) * np.linspace(1 - drift / 2, 1 + drift / 2, 500)
    assert_true_model(fit(format_csv(time=TIME, pwm=command, rpm=speed)))


@pytest.mark.parametrize("gap", [0.8, 600.0, -3.0], ids=["short", "long", "clock reset"])
def test_runs_are_fitted_together(fit, gap):
    commands = [
        np.linspace(0, 150, 300),
        np.linspace(0, -150, 300),
        *np.outer([99, -99], [1] * 300),
    ]
    time = np.concatenate([TIME[:300] + index * (3.0 + gap) for index in range(4)])
    speed = np.concatenate([simulate(command) for command in commands])
    result = fit(format_csv(time=time, voltage=np.concatenate(commands), velocity=speed))
    assert_true_model(result)
    assert result["runs"] == 4


def test_a_run_may_start_while_the_motor_coasts(fit):
    command = np.repeat([200.0, 0.0, -200.0, 0.0, 90.0, 0.0, -90.0], [100, 10] * 3 + [100])
    rows = np.flatnonzero(command)
    speed = simulate(command)[rows]
    assert_true_model(fit(format_csv(time=rows * PERIOD, pwm=command[rows], rpm=speed)))


def test_lost_samples_may_hide_a_step(fit):
    header, *rows = format_csv(time=TIME, pwm=FORWARD, rpm=simulate(FORWARD))
    assert_true_model(fit([header, *rows[:190], *rows[215:340], *rows[350:]]))


@pytest.mark.parametrize(
    ("command", "neutral", "scale", "limits"),
    [
        (REVERSING, 1500, 2.0, (-400, 400)),
        (FORWARD, 1000, 4.0, (0, 800)),
        (REVERSING, 0.5, 0.002, (-0.4, 0.4)),
        (np.where(REVERSING, REVERSING, 30.0), 128, 0.5, (-100, 100)),
        (FORWARD, 255, -1.0, (-200, 0)),
    ],
    ids=["RC", "one-way ESC", "locked antiphase", "never idle", "inverted PWM"],
)
def test_a_neutral_is_found_and_exported(fit, tmp_path, command, neutral, scale, limits):
    lines = format_csv(time=TIME, pwm=neutral + scale * command, rpm=simulate(command))
    result = fit(lines, "--yaml", tmp_path / "pid.yaml")
    assert_true_model(result, GAIN / scale)
    assert result["neutral"] == pytest.approx(neutral, rel=0.002)
    text = (tmp_path / "pid.yaml").read_text()
    gains = yaml.safe_load(text)["speed_pid"]["ros__parameters"]["gains"]["motor"]
    assert (gains["u_clamp_min"], gains["u_clamp_max"]) == pytest.approx(limits, rel=0.005)
    assert "must add the neutral" in text


@pytest.mark.parametrize(("neutral", "first"), [(90, 0), (1500, 150)])
def test_an_ambiguous_neutral_needs_the_option(fit, neutral, first):
    lines = format_csv(time=TIME, pwm=neutral + FORWARD, rpm=simulate(FORWARD))
    options = ["--start", first * PERIOD]
    assert "--neutral" in fit(lines, *options, status=1)
    result = fit(lines, *options, "--neutral", neutral, "--max-command", neutral + 500)
    assert_true_model(result)
    assert result["max_command"] == 500 and "gain" in result["extrapolated"]


@pytest.mark.parametrize("levels", [(1, 0), (0, 1), (1, -1), ("CW", "CCW"), ("true", "false")])
@pytest.mark.parametrize("convert", [np.array, np.abs], ids=["signed", "unsigned"])
def test_a_direction_column(fit, levels, convert):
    direction, speed = np.where(REVERSING >= 0, *levels), convert(simulate(REVERSING))
    assert_true_model(fit(format_csv(t=TIME, pwm=abs(REVERSING), dir=direction, rpm=speed)))


def test_an_unsigned_speed_is_told_from_a_one_way_driver(fit):
    result = fit(format_csv(time=TIME, pwm=REVERSING, rpm=abs(simulate(REVERSING))))
    assert_true_model(result)
    assert "rpm is unsigned" in result["notes"][0]
    speed = simulate(np.maximum(REVERSING, 0.0))
    assert "unsigned" not in str(fit(format_csv(time=TIME, pwm=REVERSING, rpm=speed))["notes"])


@pytest.mark.parametrize(
    ("name", "convert", "options", "scale", "unit"),
    [
        ("position_rad", np.array, [], 1.0, "rad/s"),
        ("angle (deg)", lambda angle: angle % 360, [], 1.0, "deg/s"),
        ("encoder", lambda angle: np.floor(angle / 2), [], 0.5, None),
        (
            "x",
            np.floor,
            ["--position", "x", "--counts-per-revolution", 100],
            math.tau / 100,
            "rad/s",
        ),
    ],
)
def test_a_position_is_differentiated(fit, name, convert, options, scale, unit):
    speed = simulate(REVERSING, 0.0)
    position = convert((np.cumsum(speed) - speed / 2) * PERIOD)
    result = fit(format_csv(time=TIME, pwm=REVERSING, **{name: position}), *options)
    assert_true_model(result, GAIN * scale)
    assert result["speed_unit"] == unit


@pytest.mark.parametrize(
    ("preamble", "template"),
    [
        ([], "Time: {:.2f} s, PWM: {}, Motor speed: {} rpm"),
        ([], "t={:.2f}s pwm={} rpm={}"),
        (["ready"], "12:00:01.500 -> t:{}\tpwm:{}\trpm:{}"),
        (["[2026-01-05 09:00:00.123] t;pwm;rpm"], "[2026-01-05 09:00:00.456] {};{};{}"),
        (["pwm,rpm"], "12:00:{:06.3f} -> {},{}"),
        (["time,pwm,rpm"], "9:00:{:06.3f},{},{}"),
        (["boot"], '{{"t": {}, "motor": {{"duty": {}, "rpm": {}}}, "ok": true}}'),
        (["time,pwm,rpm,loop_time,battery_voltage"], "{},{},{},0.01,12"),
    ],
)
def test_text_forms(fit, preamble, template):
    assert_true_model(fit(preamble + format_rows(template, TIME, FORWARD, simulate(FORWARD))))


def test_xlsx(fit, tmp_path):
    workbook = Workbook()
    rows = np.c_[TIME, FORWARD, simulate(FORWARD)].tolist()
    for row in (["Bench test"], [], ["Time", "PWM", "Speed"], ["s", None, "rpm"], *rows):
        workbook.active.append(row)
    workbook.save(tmp_path / "log.xlsx")
    result = fit(tmp_path / "log.xlsx")
    assert_true_model(result)
    assert result["speed_unit"] == "rpm"


def test_corrupt_lines_are_skipped_with_their_reasons(fit):
    lines = format_csv(time=TIME, pwm=FORWARD, rpm=simulate(FORWARD))
    lines[150:154] = ["WARN: low battery", "1.5,90,2x0", "1.51,90,1.52,90,270", "53,90,270"]
    result = fit([*lines, "Total,50000,1e5"])
    assert_true_model(result)
    assert result["notes"][:5] == [
        "skipped line 151: a comment or message",
        "skipped line 152: rpm is not a number",
        "skipped line 153: more than 3 cells",
        "skipped line 154: its time is out of sequence",
        "skipped line 502: time is not a number",
    ]


def test_a_corrupt_command_does_not_become_the_limit(fit):
    command = np.where(np.arange(500) == 150, 9090.0, FORWARD)
    result = fit(format_csv(time=TIME, pwm=command, rpm=simulate(FORWARD)))
    assert result["max_command"] == 200 and "line 152: pwm exceeds" in result["notes"][0]


def test_a_kick_before_each_hold_does_not_contradict_the_gain(fit):
    command = FORWARD + 2.0 * (FORWARD - np.append([0.0] * 4, FORWARD[:-4]))
    assert_true_model(fit(format_csv(time=TIME, command=command, speed=simulate(command))))


@pytest.mark.parametrize("factor", [0.0, -1.0, 0.5], ids=["dead", "reversed", "overload"])
@pytest.mark.parametrize("onset", [3.4, 4.7])
def test_a_fault_log_is_fitted_up_to_the_fault(fit, factor, onset):
    speed = simulate(FORWARD) * np.where(onset > TIME, 1.0, factor)
    lines = format_csv(time=TIME, setpoint=GAIN * FORWARD, speed=speed, command=FORWARD)
    result = fit(lines)
    assert_true_model(result)
    assert "stops following the model" in result["notes"][0]


def test_a_stall_at_full_command_is_not_taken_for_a_neutral(fit):
    speed = simulate(FORWARD) * (TIME < 2.3)
    lines = format_csv(time=TIME[100:300], pwm=FORWARD[100:300], rpm=speed[100:300])
    assert "stops the motor at 200" in fit(lines, status=1)


@pytest.mark.parametrize("options", [["--ignore", "left_rpm"], ["--joint", "right"]])
def test_options_select_among_two_motors(fit, options):
    lines = format_csv(time=TIME, pwm=FORWARD, left_rpm=-TIME, right_rpm=simulate(FORWARD))
    assert "--speed from left_rpm, right_rpm" in fit(lines, status=1)
    assert_true_model(fit(lines, *options))


def test_interleaved_motors_are_refused(fit):
    speed = np.outer(simulate(FORWARD), [1.0, 0.7]).ravel()
    lines = format_csv(time=TIME.repeat(2), pwm=FORWARD.repeat(2), rpm=speed)
    assert "several speeds for one time" in fit(lines, status=1)


def test_the_delay_at_the_steps_overrides_least_squares(fit):
    """A slow second mode pulls the least-squares delay to zero."""
    speed = 0.6 * simulate(FORWARD) + lfilter([0.0] * 5 + [0.4 * GAIN / 80], [1, -79 / 80], FORWARD)
    result = fit(format_csv(time=TIME, pwm=FORWARD, rpm=speed))
    assert result["delay"] == pytest.approx(DELAY, abs=0.015)


def test_the_export_has_feedforward_and_names_what_humble_ignores(fit, tmp_path):
    fit(format_csv(t=TIME, u=FORWARD, y=simulate(FORWARD)), "--yaml", tmp_path / "pid.yaml")
    text = (tmp_path / "pid.yaml").read_text()
    assert "Humble ignores u_clamp_max" in text and "set_feedforward_control" in text
    gains = yaml.safe_load(text)["speed_pid"]["ros__parameters"]["gains"]["motor"]
    assert gains["feedforward_gain"] == pytest.approx(1 / GAIN, rel=0.01)
    commands, integral = [0.0], 0.0
    for _ in range(300):
        error = 1.0 - simulate([*commands, 0.0], 0.0)[-1]
        commands.append(gains["feedforward_gain"] + gains["p"] * error + integral)
        integral += gains["i"] * error * PERIOD
    speed = simulate(commands, 0.0)
    assert speed.max() < 1.1 and speed[-1] == pytest.approx(1.0, abs=0.01)
