"""Simulated motors behind the topics, fields, units and QoS of real drivers.

Like ros2_control, each holds its last command indefinitely, except for the VESC.
"""

import math
import time
from dataclasses import replace
from functools import reduce
from importlib.util import find_spec

import yaml
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float32, Float64, Float64MultiArray

from bp_core.ros import load_message_type
from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import preset
from support.processes import CHECKOUT
from support.waiting import wait_until

CONFIGS = CHECKOUT / "config" / "drivers"
WHEEL = preset("robot_wheel")
WHEELS = ["left_wheel_joint", "right_wheel_joint"]
KEEP_ALL = QoSProfile(history=HistoryPolicy.KEEP_ALL)


class FakeDriver:
    """Runs on the probe's thread, and calls `publish_feedback` after each step."""

    rate = 100
    parameters = WHEEL
    joints = ("motor",)
    max_speed = 30.0  # rad/s
    targets = (12.0,)  # rad/s
    setpoint_topics = ("setpoint",)

    def __init__(self, probe):
        self.probe = probe
        self.motors = [Motor(self.parameters) for _ in self.joints]
        self.commands = [0.0] * len(self.joints)
        self.received = []  # (time, commands)
        self.speeds = []  # the true ones, after each step
        self.is_publishing = True
        self._step_time = time.monotonic()
        self.connect()
        probe.node.create_timer(1 / self.rate, self._step)

    @classmethod
    def get_overrides(cls):
        """Parameters that the driver's config needs on top, to work with this fake."""
        return {"max_speed": cls.max_speed}

    def _step(self):
        now, self._stamp = time.monotonic(), self.probe.node.get_clock().now()
        dt, self._step_time = now - self._step_time, now
        pairs = zip(self.motors, self.get_applied_commands(), strict=True)
        measured = [motor.step(command, dt) for motor, command in pairs]
        self.speeds.append([motor.speed for motor in self.motors])
        if self.is_publishing:
            self.publish_feedback(measured)

    def get_applied_commands(self):
        return self.commands

    def subscribe_to_commands(self, topic, message_class, qos, read):
        def receive(message):
            self.commands = list(read(message))
            self.received.append((time.monotonic(), self.commands))

        self.probe.node.create_subscription(message_class, topic, receive, qos)

    def make_joint_state(self, measured):
        state = JointState(name=list(self.joints), velocity=measured)
        state.position = [motor.measured_position for motor in self.motors]
        state.header.stamp = self._stamp.to_msg()
        return state

    def send_setpoints(self, targets):
        """Keep sending setpoints. Return the timers that do."""
        pairs = zip(self.setpoint_topics, targets, strict=True)
        return [self.probe.repeat(topic, Float64(data=target)) for topic, target in pairs]

    def is_at_speed(self, speeds, targets):
        pairs = zip(speeds, targets, strict=True)
        return all(abs(speed - target) < 0.05 * abs(target) + 0.2 for speed, target in pairs)

    def wait_for_speeds(self, targets, seconds=0.3):
        """Wait until every motor has held its target for that long."""
        start, count = len(self.speeds), int(seconds * self.rate)

        def has_settled():
            recent = self.speeds[start:][-count:]
            return len(recent) == count and all(self.is_at_speed(each, targets) for each in recent)

        wait_until(has_settled, f"the speeds {targets}")

    def wait_for_steps(self, count):
        end = len(self.speeds) + count
        wait_until(lambda: len(self.speeds) > end, "more samples")

    def spin_up(self):
        timers = self.send_setpoints(self.targets)
        self.wait_for_speeds(self.targets)
        return timers

    def wait_for_zero(self, count=1):
        """Wait for `count` new all-zero commands in a row."""
        start = len(self.received)

        def has_stopped():
            recent = self.received[start:][-count:]
            return len(recent) == count and not any(any(commands) for _, commands in recent)

        wait_until(has_stopped, "zero commands")


class DefaultTopics(FakeDriver):
    """The default ports of bp_pid_node. `transform_state` may replace each message by others."""

    def connect(self):
        self.transform_state = lambda state: [state]
        self._states = self.probe.publisher("joint_states", JointState, qos_profile_sensor_data)
        self.subscribe_to_commands("command", Float64, 10, lambda message: [message.data])

    def publish_feedback(self, measured):
        for state in self.transform_state(self.make_joint_state(measured)):
            self._states.publish(state)


class Ros2Control(FakeDriver):
    joints = WHEELS
    targets = (12.0, -8.0)
    setpoint_topics = tuple(f"{joint}/setpoint" for joint in WHEELS)

    def connect(self):
        self.signs = [1.0, 1.0]  # of the encoders
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._states = self.probe.publisher("joint_states", JointState, latched)
        topic = "effort_controller/commands"
        self.subscribe_to_commands(
            topic, Float64MultiArray, qos_profile_sensor_data, lambda each: each.data
        )

    def publish_feedback(self, measured):
        speeds = [sign * speed for sign, speed in zip(self.signs, measured, strict=True)]
        state = self.make_joint_state(speeds)
        state.effort = [math.nan] * 2
        self._states.publish(state)


class JointStateCommands(FakeDriver):
    """The topic-based ros2_control plugin, whose default topics are absolute, and a driver."""

    command_topic = "joint_command"
    joints = WHEELS
    targets = (12.0, -8.0)

    def connect(self):
        self._states = self.probe.publisher("/robot_joint_states", JointState, 10)
        self.subscribe_to_commands(
            self.command_topic,
            JointState,
            10,
            lambda message: [message.effort[message.name.index(joint)] for joint in WHEELS],
        )

    def publish_feedback(self, measured):
        self._states.publish(self.make_joint_state(measured))

    def send_setpoints(self, targets):
        self.probe.publisher("/robot_joint_commands", JointState, 1)
        setpoints = JointState(name=WHEELS[::-1], velocity=targets[::-1])
        return [self.probe.repeat("/robot_joint_commands", setpoints)]


class MicroRos(FakeDriver):
    rate = 50
    parameters = replace(WHEEL, max_command=100.0)

    def connect(self):
        self._speed = self.probe.publisher("vel_rad_s", Float32, qos_profile_sensor_data)
        self.subscribe_to_commands("pwm_input", Float32, 10, lambda message: [message.data])

    def publish_feedback(self, measured):
        self._speed.publish(Float32(data=measured[0]))


class MessageAdapter:
    """A driver's own message type or, where its package is missing, a standard one to carry it.

    `fields` maps the fields of the real type to those of the carrier.
    """

    def __init__(self, name, carrier, fields):
        self.name = name
        is_real = find_spec(name.split("/")[0]) is not None
        self.used_name = name if is_real else carrier
        self.type = load_message_type(self.used_name)
        self._fields = {field: field if is_real else other for field, other in fields.items()}

    def make_message(self, values):
        message = self.type()
        for field, value in values.items():
            *parents, last = self._fields[field].split(".")
            parent = reduce(getattr, parents, message)
            setattr(parent, last, type(getattr(parent, last))(value))
        return message

    def get_field(self, message, field):
        return reduce(getattr, self._fields[field].split("."), message)

    def get_overrides(self, driver, port):
        """The port's settings in the driver's config, with the type and the fields renamed."""
        config = yaml.safe_load((CONFIGS / f"{driver}.yaml").read_text())
        settings = config["/**"]["ros__parameters"][port]
        assert settings["type"] == self.name
        if self.used_name == self.name:
            return {}
        renamed = {"type": self.used_name, "field": self._fields[settings["field"]]}
        for key in settings.keys() & {"require", "constants"}:
            pairs = (text.split("=") for text in settings[key])
            renamed[key] = [f"{self._fields[field]}={value}" for field, value in pairs]
        return {port: renamed}


class Vesc(FakeDriver):
    """Zero duty shorts the windings and brakes; zero current, or 1 s with no command, coasts."""

    rate = 50
    parameters = replace(
        preset("maxon_ec45"), supply_voltage=15.0, max_command=5.0, load_inertia=3e-4
    )
    max_speed = 300.0
    targets = (100.0,)
    COMMAND_TIMEOUT = 1.0  # s
    POLE_PAIRS = 7
    STATE = MessageAdapter(
        "vesc_msgs/msg/VescStateStamped",
        "geometry_msgs/msg/Vector3Stamped",
        {"state.speed": "vector.x", "state.fault_code": "vector.y"},
    )

    @classmethod
    def get_overrides(cls):
        return super().get_overrides() | cls.STATE.get_overrides("vesc", "feedback")

    def connect(self):
        self.current_min = -100.0  # A; vesc_driver ships 0
        self._core = self.probe.publisher("sensors/core", self.STATE.type, 10)
        self.subscribe_to_commands("commands/motor/current", Float64, 10, self._set_current)
        self.subscribe_to_commands("commands/motor/duty_cycle", Float64, 10, self._set_duty)

    def _set_current(self, message):
        self._select_mode("torque", self.parameters.max_current)
        return [max(message.data, self.current_min)]

    def _set_duty(self, message):
        self._select_mode("voltage", 1.0)
        return [message.data]

    def _select_mode(self, drive, max_command):
        if self.motors[0].parameters.drive != drive:
            self.motors[0].change(drive=drive, max_command=max_command)

    def get_applied_commands(self):
        if self.received and time.monotonic() - self.received[-1][0] < self.COMMAND_TIMEOUT:
            return self.commands
        self._select_mode("torque", self.parameters.max_current)
        return [0.0]

    def publish_feedback(self, measured):
        electrical_rpm = round(measured[0] * 60 / math.tau * self.POLE_PAIRS)
        message = self.STATE.make_message({"state.speed": electrical_rpm, "state.fault_code": 0})
        message.header.stamp = self._stamp.to_msg()
        self._core.publish(message)


class ODrive(FakeDriver):
    """`vel_limit` (turn/s) is raised here; firmware 3.x defaults to 2, in torque mode too."""

    # 5 A of this motor are 0.1255 N m.
    parameters = replace(preset("maxon_ec45"), max_command=0.1255, load_inertia=3e-4)
    max_speed = 100.0
    targets = (50.0,)
    vel_limit = 20.0
    VEL_GAIN = 1 / 6  # N m per turn/s
    SERVICE_DURATION = 1.0  # s
    IDLE, CLOSED_LOOP = 1, 8
    STATUS = MessageAdapter(
        "odrive_can/msg/ControllerStatus",
        "geometry_msgs/msg/Point32",
        {"vel_estimate": "x", "axis_state": "y", "active_errors": "z"},
    )
    CONTROL = MessageAdapter(
        "odrive_can/msg/ControlMessage",
        "sensor_msgs/msg/JoyFeedback",
        {"control_mode": "type", "input_mode": "id", "input_torque": "intensity"},
    )

    @classmethod
    def get_overrides(cls):
        feedback = cls.STATUS.get_overrides("odrive", "feedback")
        return super().get_overrides() | feedback | cls.CONTROL.get_overrides("odrive", "command")

    def connect(self):
        self.axis_state = self.CLOSED_LOOP
        self._blocked_until = 0.0
        topic = "odrive_axis0/controller_status"
        self._status = self.probe.publisher(topic, self.STATUS.type, KEEP_ALL)
        self.subscribe_to_commands(
            "odrive_axis0/control_message", self.CONTROL.type, KEEP_ALL, self._read_torque
        )

    def request_axis_state(self, state):
        """The service blocks the node's only executor: it reports `state` but forwards nothing."""
        self._blocked_until = time.monotonic() + self.SERVICE_DURATION
        self.axis_state = state

    def get_applied_commands(self):
        if self.axis_state != self.CLOSED_LOOP or time.monotonic() < self._blocked_until:
            return [0.0]
        # The firmware applies this bound at 8 kHz; at this rate the full gain would be unstable.
        gain = min(self.VEL_GAIN, 0.5 * math.tau * self.parameters.inertia * self.rate)
        turns = self.motors[0].speed / math.tau
        low, high = (gain * (limit - turns) for limit in (-self.vel_limit, self.vel_limit))
        return [min(max(self.commands[0], low), high)]

    def _read_torque(self, message):
        modes = [self.CONTROL.get_field(message, field) for field in ("control_mode", "input_mode")]
        return (
            [self.CONTROL.get_field(message, "input_torque")] if modes == [1, 1] else self.commands
        )

    def publish_feedback(self, measured):
        turns = measured[0] / math.tau
        values = {"vel_estimate": turns, "axis_state": self.axis_state, "active_errors": 0}
        self._status.publish(self.STATUS.make_message(values))


DRIVERS = {
    "ros2_control": Ros2Control,
    "joint_state": JointStateCommands,
    "micro_ros": MicroRos,
    "vesc": Vesc,
    "odrive": ODrive,
}
