"""The serial protocol against the bootloaders and USB adapters of real boards."""

import statistics
import time
from contextlib import closing, suppress

import serial

from bp_pid_controller.ros.serial_bridge.arduino_board import ArduinoBoard, LinkError
from support.fake_board import FakeBoard
from support.waiting import wait_until


def connect(fake, boot_time):
    return closing(ArduinoBoard(fake.port, 57600, reply_timeout=0.1, boot_time=boot_time))


def poll_board(board):
    with suppress(LinkError):
        board.set_pwm((50, 50))
        return board.read_counts()


def test_a_mega_leaves_its_bootloader_after_the_port_opens_and_after_a_reset(tmp_path):
    with (
        FakeBoard(tmp_path / "port", boot_time=0.15, bootloader_timeout=0.7) as mega,
        connect(mega, boot_time=0.4) as board,
    ):
        wait_until(lambda: poll_board(board), "the first counts")
        assert mega.requests == [b"b", b"o 0 0", b"e"]
        mega.reboot()
        wait_until(lambda: not poll_board(board), "the reset")
        wait_until(lambda: poll_board(board), "counts after the reset")


def test_low_latency_mode_is_requested(tmp_path, monkeypatch):
    calls = []  # a pseudo-terminal refuses the ioctl
    monkeypatch.setattr(serial.Serial, "set_low_latency_mode", lambda _, on: calls.append(on))
    with FakeBoard(tmp_path / "port", boot_time=0.0) as fake, connect(fake, 0.1) as board:
        wait_until(lambda: poll_board(board), "counts")
    assert calls == [True]


def test_a_command_and_a_poll_share_one_period_of_the_latency_timer(tmp_path):
    latency = 0.04
    with (
        FakeBoard(tmp_path / "port", boot_time=0.0, latency_timer=latency) as fake,
        connect(fake, 0.1) as board,
    ):
        durations = []
        for _ in range(10):
            start = time.monotonic()
            wait_until(lambda: poll_board(board), "counts")
            durations.append(time.monotonic() - start)
    assert round(statistics.median(durations) / latency) == 1
