"""Rate and CPU load of the plant and bridge nodes, at the default rate and ten times that.

Usage: PYTHONPATH=test python -m benchmarks.plant_and_bridge
"""

import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray

from benchmarks.result_file import ResultTable, save_result
from bp_pid_controller.ros.private_domain import reserve_private_domain
from support.fake_board import MOTOR, FakeBoard
from support.graph import Graph

DURATION = 5.0  # s


def read_cpu_time(process_id: int) -> float:
    user, system = Path(f"/proc/{process_id}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure_node(
    directory: Path, executable: str, parameters: dict, topic: str, command: object
) -> list:
    """Answer each sample with `command`, as a controller would."""
    with closing(Graph(directory, workspace=None)) as graph:
        node = graph.start(executable, parameters)
        publisher = graph.probe.publisher(topic, type(command))
        states = graph.probe.record("/joint_states", JointState)
        graph.probe.node.create_subscription(
            JointState, "/joint_states", lambda _: publisher.publish(command), 1
        )
        states.wait_for(lambda state: state.velocity[0] > 1)
        count, cpu = len(states), read_cpu_time(node.pid)
        time.sleep(DURATION)
        rate, load = (len(states) - count) / DURATION, (read_cpu_time(node.pid) - cpu) / DURATION
    return [parameters["rate"], f"{rate:.0f}", f"{100 * load:.0f}"]


def main() -> None:
    rows = []
    with reserve_private_domain() as variables, tempfile.TemporaryDirectory() as name:
        os.environ.update(variables, ROS_HOME=name)
        directory = Path(name)
        for executable, topic, command in (
            ("motor_plant_node", "/command", Float64(data=0.5)),
            ("robot_plant_node", "/commands", Float64MultiArray(data=[0.3, -0.3])),
        ):
            for rate in (100, 1000):
                figures = measure_node(directory, executable, {"rate": rate}, topic, command)
                rows.append([executable, *figures])
        for label, rate, latency in (("", 50, 0.0), ("", 500, 0.0), (", FTDI", 50, 0.016)):
            with FakeBoard(directory / "port", latency_timer=latency) as board:
                counts = MOTOR.counts_per_revolution
                parameters = {"rate": rate, "port": board.port, "counts_per_revolution": counts}
                pwm = Float64MultiArray(data=[128.0, 128.0])
                figures = measure_node(
                    directory, "serial_bridge_node", parameters, "/commands", pwm
                )
                rows.append([f"serial_bridge_node{label}", *figures])
    save_result(
        "plant_and_bridge",
        title="Plant and bridge nodes",
        command="PYTHONPATH=test python -m benchmarks.plant_and_bridge",
        method="Each sample is answered with a command. FTDI is an emulated 16 ms latency timer.",
        tables=[ResultTable(["Node", "Set, Hz", "Reached, Hz", "CPU, %"], rows)],
    )


if __name__ == "__main__":
    main()
