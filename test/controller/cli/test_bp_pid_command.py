"""`bp-pid`, as a user calls it."""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from bp_pid_controller import TUNERS, BpPid
from bp_pid_controller.cli import main
from bp_pid_controller.ros.controller.state_file import SavedJoint, write_state
from bp_pid_controller.sim.metrics import measure
from bp_pid_controller.sim.presets import PRESETS
from bp_pid_controller.sim.runner import Case, run
from bp_pid_controller.sim.scenarios import SCENARIOS

ROOT = Path(__file__).parents[3]
WHEEL = Case(PRESETS["robot_wheel"], SCENARIOS["steps"])


@pytest.fixture
def bp_pid(capsys, tmp_path, monkeypatch):
    """Runs a command line next to log.csv: gain 0.8 rpm per PWM count, time constant 50 ms."""
    monkeypatch.chdir(tmp_path)
    rows, speed = ["Time (ms);PWM;Speed (rpm)"], 0.0
    for index, command in enumerate(np.repeat([0, 255, 100, -180], 100)):
        rows.append(f"{5 * index};{command};{speed:.3f}".replace(".", ","))
        speed += (0.8 * command - speed) * -math.expm1(-0.1)
    Path("log.csv").write_text("\n".join(rows))

    def call(line, status=0):
        assert main(line.split()) == status
        captured = capsys.readouterr()
        return captured.err if status else captured.out

    return call


def save_state(pid):
    settings = {"max_speed": pid.max_speed, "max_command": 1.0, "tuner": pid.tuner}
    joint = SavedJoint(settings, pid.snapshot(), pid.gains, pid.motor, 0.01)
    write_state("state.json", {"left": joint})


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "bp_pid_controller.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    assert "simulate" in result.stdout and "numpy" not in result.stderr


def test_fit_prints_and_plots(bp_pid):
    text = bp_pid("fit log.csv")
    assert "0.8 rpm" in text and "50.0 ms" in text and "pid_controller/PidController" in text
    assert Path("log_fit.png").read_bytes().startswith(b"\x89PNG")


def test_fit_exports_gains_in_the_units_of_each_reader(bp_pid):
    result = json.loads(bp_pid("fit log.csv --json --yaml pid.yaml --joint no"))
    figures = [result[key] for key in ("gain", "time_constant", "delay", "deadband", "fit")]
    assert figures == pytest.approx([0.8, 0.05, 0.0, 0.0, 100.0], abs=1e-3, rel=1e-3)
    gains = yaml.safe_load(Path("pid.yaml").read_text())["speed_pid"]["ros__parameters"]["gains"]
    assert gains["no"]["p"] == pytest.approx(result["gains"]["kp"] * 60 / math.tau, rel=1e-3)
    assert gains["no"]["i_clamp_max"] == 255.0


def test_a_fitted_motor_can_be_simulated_and_fitted_again(bp_pid):
    bp_pid("fit log.csv --no-plot --plant-config plant.yaml")
    line = "simulate --plant plant.yaml --tuner fixed --scenario steps --csv run.csv --json"
    assert json.loads(bp_pid(line))["fixed"]["worst_overshoot"] < 0.05
    again = json.loads(bp_pid("fit run.csv --json"))
    assert again["gain"] == pytest.approx(0.8 * math.tau / 60, rel=0.01)


def test_simulate_compares_every_tuner(bp_pid):
    text = bp_pid("simulate --tuner all --scenario random --duration 4")
    assert set(TUNERS) <= {line.partition(" ")[0] for line in text.splitlines()}
    assert Path("bp_pid_simulation.png").stat().st_size > 10_000


def test_gains_from_a_learned_state_control_that_motor(bp_pid):
    pid = BpPid(30.0)
    run(WHEEL, pid)
    save_state(pid)
    gains = json.loads(bp_pid("gains state.json --json"))["left"]["gains"]
    metrics = measure(WHEEL, run(WHEEL, BpPid(30.0, tuner="fixed", **gains)))
    assert metrics.worst_overshoot < 0.1 and metrics.settling_time < 0.4
    assert "left:" in bp_pid("gains state.json")


def test_gains_are_not_guessed_from_a_state_with_no_identified_model(bp_pid):
    save_state(BpPid(30.0))
    assert "too little is known" in bp_pid("gains state.json", status=1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit missing.csv", "cannot read missing.csv"),
        ("fit log.csv --speed torque", "no column 'torque'"),
        ("fit log.csv --max-command 100", "reaches 255"),
        ("fit log.csv --start 9", "leave nothing"),
        ("fit log.csv --plant-config log.csv", "overwrite"),
        ("fit log.csv --plot fit.doc --yaml pid.yaml", "must end in"),
        ("fit ~missing.csv", "cannot read ~missing.csv"),
        ("fit log.csv --yaml log.csv/pid.yaml", "Not a directory"),
        ("demo --plot demo.doc", "must end in"),
        ("gains log.csv", "no state file"),
        ("simulate --scenario dance", "must be one of"),
        ("simulate --plant log.csv", "no ros__parameters"),
        ("simulate --scenario random --duration 80000", "samples"),
    ],
)
def test_bad_input_gets_a_message(bp_pid, line, message):
    assert message in bp_pid(line, status=1)
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


def test_a_column_of_times_is_not_dropped_for_a_rate(bp_pid):
    with pytest.raises(SystemExit, match="2"):
        bp_pid("fit log.csv --time 1 --rate 100")


def test_writing_to_redirected_output_keeps_what_is_there(bp_pid, tmp_path):
    notes = tmp_path / "notes.txt"
    notes.write_text("earlier\n")
    command = [sys.executable, "-m", "bp_pid_controller.cli", "fit", tmp_path / "log.csv"]
    with notes.open("a") as file:
        options = ["--no-plot", "--yaml", "/dev/stdout"]
        subprocess.run([*command, *options], stdout=file, cwd=ROOT, check=True)
    assert re.match(r"earlier.*time constant.*speed_pid", notes.read_text(), re.S)


def test_a_plant_config_takes_a_preset_and_refuses_a_typo(bp_pid):
    config = "motor_plant_node:\n  ros__parameters:\n    preset: cim\n    {}: 1e-3\n"
    Path("plant.yaml").write_text(config.format("delay"))
    assert "top speed 52" in bp_pid("simulate --plant plant.yaml --tuner fixed --no-plot")
    Path("plant.yaml").write_text(config.format("dealy"))
    assert "'dealy'" in bp_pid("simulate --plant plant.yaml", status=1)


def test_a_plant_config_takes_what_is_set_for_every_node(bp_pid):
    config = "/**: {ros__parameters: {rate: %s, max_speed: 50}}\n"
    config += "/**/motor_plant_node: {ros__parameters: {preset: cim}}\n"
    Path("plant.yaml").write_text(config % 50)
    assert "at 50 Hz" in bp_pid("simulate --plant plant.yaml --tuner fixed --no-plot")
    for rate, message in (("true", "must be a number"), ("2020-13-45", "not YAML")):
        Path("plant.yaml").write_text(config % rate)
        assert message in bp_pid("simulate --plant plant.yaml", status=1)


def test_train_writes_weights(bp_pid):
    bp_pid("train --out weights.npz --motors 2 --rounds 1 --seed 3")
    with np.load("weights.npz") as stored:
        assert stored.files
