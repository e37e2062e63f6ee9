import re
import sys

import matplotlib.image
import pytest


def test_the_demo_holds_speed_learns_a_repeating_load_and_saves_its_plot(ros, tmp_path):
    plot = tmp_path / "demo.png"
    demo = ros.run(sys.executable, "-m", "bp_pid_controller.cli", "demo", "--plot", plot)
    assert demo.wait(timeout=150) == 0
    assert "inertia times 3" in demo.output and "Traceback" not in demo.output
    assert float(re.search(r"([\d.]+)% of top speed", demo.output)[1]) < 1.0
    ripples = re.search(r"([\d.]+) rad/s RMS at first, ([\d.]+) at the end \(([\d.]+)", demo.output)
    first, last, frozen = map(float, ripples.groups())
    assert last < 0.7 * min(first, frozen)
    assert matplotlib.image.imread(plot).std() > 0.05


def test_the_robot_demo_completes_its_course(ros, tmp_path):
    pytest.importorskip("mujoco")
    plot = tmp_path / "robot.png"
    demo = ros.run(sys.executable, "-m", "bp_pid_controller.cli", "demo", "--robot", "--plot", plot)
    assert demo.wait(timeout=150) == 0
    assert float(re.search(r"Distance driven +([\d.]+) m", demo.output)[1]) > 11.0
    assert float(re.search(r"([\d.]+)% of the distance", demo.output)[1]) < 1.5
    assert matplotlib.image.imread(plot).std() > 0.05
