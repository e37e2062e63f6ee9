"""The host side of the ros_arduino_bridge serial protocol. No ROS.

A request is a letter and its arguments, terminated by CR. Each gets one line in reply, with no
checksum or sequence number, so a late reply would be matched to the next request. After a bad
reply the link is therefore resynchronised with `b`, whose reply (the baud rate) is unique.
"""

import math
import re
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from time import monotonic
from typing import NamedTuple

import serial

MAX_PWM = 255
FIRMWARE = "github.com/joshnewans/ros_arduino_bridge"
RETRY_DURATION = 0.3  # s without a valid reply, after which the board may be in its bootloader
MAX_BACKOFF = 8  # multiples of boot_time
_COUNTS = re.compile(rb"(-?\d{1,10}) (-?\d{1,10})\r\n")
_MAX_REPLY_SIZE = 64  # bytes


class LinkError(Exception):
    """A request got no valid reply. The next request tries to recover."""


class EncoderSample(NamedTuple):
    counts: tuple[int, ...]  # left and right
    time: float  # s on the monotonic clock, when it was requested; USB delays mostly the reply
    round_trip_time: float  # s


class ArduinoBoard:
    """Opens the port on first use, and again after a disconnection.

    Opening resets most boards, and every byte restarts the timeout of a Mega's bootloader. So
    nothing is sent for `boot_time` seconds then, and for longer each time that replies stop.
    """

    def __init__(self, port: str, baud: int, reply_timeout: float, boot_time: float) -> None:
        self._serial = serial.Serial(
            baudrate=baud, timeout=reply_timeout, write_timeout=reply_timeout, exclusive=True
        )
        self._serial.port = port
        self._reply_timeout, self._boot_time = reply_timeout, boot_time
        self._is_identified = False  # the device has replied as this firmware does
        self._is_synchronized = False
        self._is_ack_pending = False
        self._last_reply_time = self._boot_deadline = -math.inf
        self._backoff = 1

    def read_counts(self) -> EncoderSample | None:
        """Return None while the board is given time to boot."""
        if not self._serial.is_open:
            self._open()
        if monotonic() < self._boot_deadline:
            return None
        if not self._is_synchronized:
            self._synchronize()
        request_time = monotonic()
        self._write_request(b"e")
        self._read_ack()
        reply = self._read_line()
        match = _COUNTS.fullmatch(reply)
        if not match:
            self._is_synchronized = False
            raise LinkError(f"bad reply {reply!r} to 'e'")
        self._last_reply_time = monotonic()
        counts = tuple(map(int, match.groups()))
        return EncoderSample(counts, request_time, self._last_reply_time - request_time)

    def set_pwm(self, pwm: Sequence[float]) -> None:
        """Set one or both outputs. The reply is read later, which saves a USB round trip."""
        if self._is_identified and monotonic() >= self._boot_deadline:
            self._write_pwm(pwm)

    def stop_motors(self) -> None:
        """Set both outputs to zero, and raise `LinkError` unless the board confirms it."""
        if self._is_identified:
            self._write_pwm((0, 0))
            self._read_ack()

    def close(self) -> None:
        self._is_identified = self._is_synchronized = self._is_ack_pending = False
        self._serial.close()

    def _open(self) -> None:
        with self._close_on_error():
            self._serial.open()
        # An FTDI adapter otherwise buffers replies for 16 ms. Other adapters refuse the request.
        with suppress(ValueError, NotImplementedError):
            self._serial.set_low_latency_mode(True)
        self._boot_deadline, self._backoff = monotonic() + self._boot_time, 1

    def _synchronize(self) -> None:
        deadline = monotonic() + self._reply_timeout
        self._is_ack_pending = False
        self._write_request(b"b")
        while not self._read_line().endswith(b"%d\r\n" % self._serial.baudrate):
            if monotonic() > deadline:
                self._back_off()
                raise LinkError(
                    f"no answer from {self._serial.port}; check that the board runs "
                    f"{FIRMWARE} at {self._serial.baudrate} baud"
                )
        self._last_reply_time, self._backoff = monotonic(), 1
        if not self._is_identified:
            self._write_pwm((0, 0))
            self._read_ack()
        self._is_identified = self._is_synchronized = True

    def _back_off(self) -> None:
        if monotonic() - max(self._last_reply_time, self._boot_deadline) > RETRY_DURATION:
            with suppress(LinkError):
                self.stop_motors()  # only the replies may be lost
            self._boot_deadline = monotonic() + self._backoff * self._boot_time
            self._backoff = min(2 * self._backoff, MAX_BACKOFF)

    def _write_pwm(self, pwm: Sequence[float]) -> None:
        # One request in flight cannot overflow the board's buffer. A lost reply blocks no stop.
        with suppress(LinkError):
            self._read_ack()
        left, right = (round(max(-MAX_PWM, min(MAX_PWM, each))) for each in (*pwm, 0)[:2])
        self._write_request(b"o %d %d" % (left, right))
        self._is_ack_pending = True

    def _read_ack(self) -> None:
        if not self._is_ack_pending:
            return
        self._is_ack_pending = False
        reply = self._read_line()
        if reply != b"OK\r\n":
            self._is_synchronized = False
            if reply.startswith(b"Invalid Command"):
                raise LinkError(
                    f"the firmware on {self._serial.port} rejects the PWM request 'o', as "
                    f"hbrobotics' original does: flash the fork {FIRMWARE}"
                )
            raise LinkError(f"bad reply {reply!r} to 'o'")

    def _write_request(self, request: bytes) -> None:
        with self._close_on_error():
            if not self._is_ack_pending:
                self._serial.reset_input_buffer()
            self._serial.write(request + b"\r")

    def _read_line(self) -> bytes:
        """The next line, or the part of it that arrives within the reply timeout."""
        with self._close_on_error():
            return self._serial.read_until(size=_MAX_REPLY_SIZE)

    @contextmanager
    def _close_on_error(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error) as error:
            self.close()
            raise LinkError(f"cannot use {self._serial.port}: {error}") from None
