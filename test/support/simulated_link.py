"""Simulated motors and an operator for the commissioning procedure, without ROS."""

from bp_pid_controller import BpPid
from bp_pid_controller.commissioning.procedure import Procedure
from bp_pid_controller.commissioning.recorder import JointLog, Recorder
from bp_pid_controller.sim.motor import Motor


class SimulatedLink:
    """Also the operator, who sees the true motion. `distort` changes each measured speed."""

    def __init__(self, parameters, rate=50.0, joint_count=1):
        self.motors = [Motor(parameters, seed) for seed in range(joint_count)]
        self.motor_signs, self.encoder_signs = [1] * joint_count, [1] * joint_count
        self.encoder_order = list(range(joint_count))
        self.distort = lambda speed, motor: speed
        self.limit_command = lambda command, motor: command
        self.commands = [0.0] * joint_count
        self.peak_speed = self.peak_command = self.elapsed = 0.0
        self._period = 1.0 / rate
        self._start_positions = None
        self._has_moved = [False] * joint_count

    def wait_until_ready(self):
        self.commands = [0.0] * len(self.motors)
        self._start_positions = [motor.position for motor in self.motors]

    def receive(self):
        speeds = []
        for index, motor in enumerate(self.motors):
            command = self.limit_command(self.commands[index], motor) * self.motor_signs[index]
            speeds.append(self.distort(motor.step(command, self._period), motor))
            self.peak_speed = max(self.peak_speed, abs(motor.speed))
            self._has_moved[index] |= abs(motor.position) > 0.1
        self.elapsed += self._period
        return [
            (index, self.encoder_signs[index] * speeds[source], self._period)
            for index, source in enumerate(self.encoder_order)
        ]

    def send(self, commands):
        self.commands = commands
        self.peak_command = max(self.peak_command, *map(abs, commands))

    def report_progress(self, text):
        pass

    def ask_if_moved(self, joint):
        return self._has_moved[int(joint[-1])]

    def ask_if_forward(self, joint, command):
        index = int(joint[-1])
        return self.motors[index].position > self._start_positions[index]

    def commission(self, speed_limit=60.0):
        max_command = self.motors[0].parameters.max_command
        logs = [JointLog(f"wheel{index}", max_command) for index in range(len(self.motors))]
        procedure = Procedure(Recorder(self, logs), self, speed_limit)
        procedure.run(lambda reports: [create_controller(report) for report in reports])
        return procedure


def create_controller(report):
    return BpPid(
        report.max_speed,
        report.log.max_command,
        max_acceleration=2 * report.max_speed,
        feedback_signed=report.sensor.is_signed,
        bidirectional=report.is_bidirectional,
    )
