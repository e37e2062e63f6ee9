"""A ros_arduino_bridge board on a pseudo-terminal, with two simulated motors behind it."""

import os
import select
import threading
import time
import tty
from dataclasses import replace

from bp_pid_controller.sim.motor import Motor
from bp_pid_controller.sim.presets import PRESETS

MOTOR = replace(PRESETS["robot_wheel"], max_command=255, command_timeout=2.0)


class FakeBoard:
    """Opening the port resets it, and it then ignores input for `boot_time` seconds.

    As on a Mega 2560, a byte received meanwhile keeps it in the bootloader for a further
    `bootloader_timeout`. `latency_timer` (s) buffers replies as an FTDI adapter does.
    `corrupt_reply(request, reply)` returns the bytes that are sent, and may block.
    """

    def __init__(
        self, port, boot_time=0.5, start_count=0, bootloader_timeout=0.0, latency_timer=0.0
    ):
        self.port = str(port)
        self.motors = [Motor(MOTOR), Motor(MOTOR)]
        self.pwm = (0, 0)  # as last requested
        self.requests = []
        self.has_pwm_request = True  # False is hbrobotics' original firmware
        self.motor_signs, self.encoder_signs = (1, 1), (1, 1)  # 0 is disconnected
        self.encoder_order = (0, 1)
        self._bootloader_timeout, self._latency_timer = bootloader_timeout, latency_timer
        self._output, self._flush_time = b"", 0.0
        self.corrupt_reply = lambda request, reply: reply
        self._boot_time, self._start_count = boot_time, start_count
        self._count_offsets = [0, 0]
        self._booting, self._boot_deadline = False, 0.0
        self._time = time.monotonic()
        self._plugged = self._running = True
        self._master = None
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._update_connection()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = self._plugged = False
        self._thread.join()
        self._update_connection()

    def unplug(self):
        """The board keeps its power, so it holds the last PWM until the firmware's timeout."""
        self._plugged = False

    def plug(self):
        self._plugged = True

    def reboot(self):
        self._boot_deadline = time.monotonic() + self._boot_time
        self._booting = True

    def _update_connection(self):
        if self._plugged and self._master is None:
            self._master, slave = os.openpty()
            tty.setraw(slave)
            os.symlink(os.ttyname(slave), self.port)
            os.close(slave)
        elif not self._plugged and self._master is not None:
            os.unlink(self.port)
            os.close(self._master)
            self._master = None

    def _run(self):
        pending, was_open = b"", False
        while self._running:
            self._update_connection()
            received, is_open = self._read()
            if is_open and not was_open:
                self.reboot()
            was_open = is_open
            self._advance()
            if self._booting:
                self._advance((0, 0))
                self._count_offsets = [motor.counts - self._start_count for motor in self.motors]
                if received:
                    extended = time.monotonic() + self._bootloader_timeout
                    self._boot_deadline = max(self._boot_deadline, extended)
                self._booting = time.monotonic() < self._boot_deadline
                received = pending = b""
            *requests, pending = (pending + received).split(b"\r")
            for request in requests:
                self.requests.append(request)
                reply = self._handle_request(request) + b"\r\n"
                self._output += self.corrupt_reply(request, reply)
            self._flush_output(is_open)

    def _flush_output(self, is_open):
        now = time.monotonic()
        if now >= self._flush_time:
            if self._output and is_open:
                os.write(self._master, self._output)
            self._output, self._flush_time = b"", now + self._latency_timer

    def _read(self):
        """The bytes that came, and whether anyone has the port open."""
        if self._master is not None:
            try:
                until_flush = max(self._flush_time - time.monotonic(), 0.0)
                timeout = until_flush if self._latency_timer else 0.02
                ready = select.select([self._master], [], [], timeout)[0]
                return os.read(self._master, 1024) if ready else b"", True
            except OSError:
                pass  # EIO: the other end is closed
        time.sleep(0.02)
        return b"", False

    def _advance(self, pwm=None):
        now = time.monotonic()
        for index, motor in enumerate(self.motors):
            motor.step(pwm and pwm[index] * self.motor_signs[index], now - self._time)
        self._time, self.pwm = now, pwm or self.pwm

    def _handle_request(self, request):
        match request.split(b" "):
            case [b"b"]:
                return b"57600"
            case [b"e"]:
                counts = (
                    sign * (self.motors[index].counts - self._count_offsets[index])
                    for index, sign in zip(self.encoder_order, self.encoder_signs, strict=True)
                )
                return b"%d %d" % tuple((count + 2**31) % 2**32 - 2**31 for count in counts)
            case [b"o", left, right] if self.has_pwm_request:
                self._advance((int(left), int(right)))
                return b"OK"
        return b"Invalid Command"
