"""Time bp_pid_node beside a plain simple-pid node, then with eight motors at 1 kHz.

    python -m benchmarks.node_speed [--seconds 20] [--udp]

Each node is a process of its own and drives simulated motors in this one, over real DDS.
"""

import argparse
import gc
import itertools
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from struct import Struct

import numpy as np
import rclpy
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64, Float64MultiArray

from benchmarks.result_file import ResultTable, save_result
from bp_core.ros.internals import spin
from bp_pid_controller.compilation import is_compiled
from bp_pid_controller.ros.private_domain import reserve_private_domain
from bp_pid_controller.ros.transport import get_udp_environment
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import preset

SETPOINTS = (10.0, 20.0, 5.0, -10.0)  # rad/s, a second each, so that there is always learning to do
WARM_UP_TIME = 2.0  # s
CONTROLLER = [
    "-m",
    "bp_pid_controller.ros.controller.bp_pid_node",
    "--ros-args",
    "-p",
    "max_speed:=30",
]
PLAIN = [str(Path(__file__).with_name("plain_pid_node.py")), "--ros-args"]
MAX_TRACKING_ERROR = 1.0  # rad/s
MIN_RATE_FRACTION = 0.99  # the rig's timer skips the samples for which it is scheduled too late
EIGHT_JOINTS = list("abcdefgh")
EIGHT_JOINT_ARGUMENTS = [
    *("-p", f"joints:={EIGHT_JOINTS}"),
    *("-p", "command.type:=std_msgs/msg/Float64MultiArray"),
    *("-p", "command.field:=data[{index}]"),
]
METHOD = """
    Each node is a process that answers `JointState` messages from simulated motors, over Fast DDS.
    The baseline is simple-pid under `rclpy.spin`; the two are fed alternately in one run. Latency
    runs from publishing the feedback to receiving the command, and *Sent* ends where the command
    leaves the node. CPU time is per sample, for all threads, with learning on. Python on an
    ordinary kernel guarantees no latency: on a busy machine, other processes set the p99.
"""

Run = dict[str, dict[str, float]]  # statistics by node name


class MotorRig:
    """The motors of one node under test, and the statistics of its answers."""

    def __init__(self, node: Node, namespace: str, process_id: int, joints: Sequence[str]) -> None:
        self._proc_directory = Path(f"/proc/{process_id}")
        self._motors = [Motor(preset("robot_wheel")) for _ in joints]
        self._commands = (0.0,) * len(joints)
        self._state = JointState(name=list(joints))
        self._states = node.create_publisher(JointState, f"{namespace}/joint_states", 10)
        self._setpoints = node.create_publisher(Float64, f"{namespace}/setpoint", 10)
        command_type = Float64 if len(joints) == 1 else Float64MultiArray
        # In CDR the commands are the last bytes. rclpy's conversion would add to the latency.
        self._command_layout = Struct(f"{len(joints)}d")
        node.create_subscription(
            command_type, f"{namespace}/command", self._receive, 1000, raw=True
        )
        self._stepped_at = time.perf_counter()
        self._sent_at: int | None = None
        self.reset_statistics()

    @property
    def is_driven(self) -> bool:
        return any(self._commands)

    @property
    def is_tracking(self) -> bool:
        return bool(np.median(self._errors) < MAX_TRACKING_ERROR)

    def reset_statistics(self) -> None:
        self._sample_count = self._answer_count = 0
        self._latencies: list[tuple[int, int]] = []  # ns, until the command is sent and received
        self._errors: list[float] = []
        self._started_at, self._cpu_at_start = self._stepped_at, self._read_cpu_time()

    def publish_sample(self) -> None:
        now = time.perf_counter()
        dt, self._stepped_at = now - self._stepped_at, now
        state, setpoint = self._state, SETPOINTS[int(now) % len(SETPOINTS)]
        state.header.stamp.sec, state.header.stamp.nanosec = divmod(int(now * 1e9), 10**9)
        pairs = zip(self._motors, self._commands, strict=True)
        state.velocity = [motor.step(command, dt) for motor, command in pairs]
        state.position = [motor.measured_position for motor in self._motors]
        if now % 1.0 > 0.5:
            self._errors.append(max(abs(motor.speed - setpoint) for motor in self._motors))
        self._sample_count += 1
        self._sent_at = time.time_ns()
        self._states.publish(state)

    def _receive(self, data: bytes, info: dict[str, int]) -> None:
        now = time.time_ns()
        self._answer_count += 1
        if self._sent_at is not None and info["source_timestamp"] > self._sent_at:
            self._latencies.append((info["source_timestamp"] - self._sent_at, now - self._sent_at))
            self._sent_at = None
        self._commands = self._command_layout.unpack_from(data, -self._command_layout.size)

    def send_setpoint(self) -> None:
        self._setpoints.publish(Float64(data=SETPOINTS[int(time.perf_counter()) % len(SETPOINTS)]))

    def compute_statistics(self) -> dict[str, float]:
        (sent, median), (_, p99) = 1e-3 * np.percentile(self._latencies, [50, 99], axis=0)
        status = (self._proc_directory / "status").read_text().split()
        return {
            "Rate, Hz": self._sample_count / (self._stepped_at - self._started_at),
            "Answered, %": 100 * self._answer_count / self._sample_count,
            "Sent, µs": sent,
            "Median, µs": median,
            "p99, µs": p99,
            "CPU, µs": 1e6 * (self._read_cpu_time() - self._cpu_at_start) / self._sample_count,
            "Memory, MB": int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6,
        }

    def _read_cpu_time(self) -> float:
        """Seconds, in all threads: those of DDS too."""
        threads = self._proc_directory.glob("task/*/schedstat")
        return 1e-9 * sum(int(path.read_text().split()[0]) for path in threads)


@contextmanager
def start_process(arguments: Sequence[str], namespace: str) -> Iterator[int]:
    command = [sys.executable, *arguments, "-r", f"__ns:={namespace}", "--log-level", "error"]
    with subprocess.Popen(command) as process:
        try:
            yield process.pid
        finally:
            process.kill()


def measure_nodes(
    commands: dict[str, list[str]], joints: Sequence[str], rate: float, seconds: float
) -> Run:
    """Feed the nodes in turn, each at `rate`, so that they meet the same machine."""
    with ExitStack() as stack:
        node = rclpy.create_node("rig", start_parameter_services=False)
        stack.callback(node.destroy_node)
        rigs = []
        for number, arguments in enumerate(commands.values()):
            namespace = f"/node{number}_{len(joints)}_{rate:.0f}"
            rigs.append(
                MotorRig(
                    node,
                    namespace,
                    stack.enter_context(start_process(arguments, namespace)),
                    joints,
                )
            )
        next_rigs = itertools.cycle(rigs)
        node.create_timer(1.0 / rate / len(rigs), lambda: next(next_rigs).publish_sample())
        for rig in rigs:
            node.create_timer(0.0997, rig.send_setpoint)  # out of step with the samples

        def run_for(duration: float, is_done: Callable[[], bool] = lambda: False) -> None:
            end = time.monotonic() + duration
            spin(node, lambda: time.monotonic() < end and not is_done())

        run_for(30.0, is_done=lambda: all(rig.is_driven for rig in rigs))
        run_for(WARM_UP_TIME)
        for rig in rigs:
            rig.reset_statistics()
        run_for(seconds)
        if not all(rig.is_tracking for rig in rigs):
            sys.exit(f"a node did not track its setpoint at {rate} Hz, so its timing means nothing")
        run = {name: rig.compute_statistics() for name, rig in zip(commands, rigs, strict=True)}
        offered_rate = min(statistics["Rate, Hz"] for statistics in run.values())
        if offered_rate < MIN_RATE_FRACTION * rate:
            warnings.warn(
                f"the rig offered {offered_rate:.0f} of {rate} Hz: repeat on an idle machine",
                stacklevel=1,
            )
        return run


def format_statistics(runs: Sequence[Run]) -> ResultTable:
    rows = [(name, statistics) for run in runs for name, statistics in run.items()]
    return ResultTable(
        ["Node", *rows[0][1]],
        [
            [name, *(f"{value:.{2 * ('%' in key)}f}" for key, value in statistics.items())]
            for name, statistics in rows
        ],
    )


def format_ratios(runs: dict[int, Run]) -> ResultTable:
    keys = ["Median, µs", "p99, µs", "CPU, µs"]
    return ResultTable(
        ["Rate, Hz", *(key.removesuffix(", µs") for key in keys)],
        [
            [rate, *(f"{run['bp_pid_node'][key] / run['simple-pid'][key]:.2f}" for key in keys)]
            for rate, run in runs.items()
        ],
        caption="`bp_pid_node` over simple-pid:",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20.0, help="length of each measurement")
    parser.add_argument("--udp", action="store_true", help="no shared memory, as on hardware")
    options = parser.parse_args()
    if not is_compiled():
        sys.exit("the control core is not compiled: run `pip install -e .` first")
    with reserve_private_domain() as variables:
        os.environ.update(variables)
        if options.udp:
            os.environ.update(get_udp_environment(os.environ, Path(__file__).parents[1] / "config"))
        rclpy.init(args=[])
        gc.disable()  # a collection would make the rig miss samples
        pair = {"bp_pid_node": CONTROLLER, "simple-pid": PLAIN}
        runs = {rate: measure_nodes(pair, ["motor"], rate, options.seconds) for rate in (100, 500)}
        eight = {"bp_pid_node, 8 motors": CONTROLLER + EIGHT_JOINT_ARGUMENTS}
        eight_run = measure_nodes(eight, EIGHT_JOINTS, 1000, options.seconds)
        rclpy.shutdown()
    save_result(
        "node_speed",
        title="Node latency",
        command=" ".join(["python -m benchmarks.node_speed", *sys.argv[1:]]),
        method=METHOD,
        tables=[format_statistics([*runs.values(), eight_run]), format_ratios(runs)],
    )


if __name__ == "__main__":
    main()
