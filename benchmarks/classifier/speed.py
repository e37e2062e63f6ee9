"""CPU time of the detector beside openWakeWord, and of each interface at two input sizes."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from array import array
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.classifier.audio import RATE, encode_pcm, join_clips, read_command_clips
from benchmarks.result_file import ResultTable, save_result
from bp_classifier import StreamDetector, evaluate, load
from bp_classifier.audio.stream import detect_utterances
from bp_pid_controller.ros.private_domain import reserve_private_domain

CHUNK_SAMPLES = 640  # 40 ms, as audio_source_node publishes
NODE_SECONDS = 20
DISCOVERY_TIMEOUT = 60.0  # s


def run_benchmark(data: Path) -> None:
    clips = read_command_clips(data, load().labels)
    speech = join_clips(clips[:400], np.random.default_rng(0)).samples[: 600 * RATE]
    chunks = speech.reshape(-1, CHUNK_SAMPLES)
    ours, peer = measure_detectors(chunks[:3000])
    with TemporaryDirectory() as directory:
        rows = measure_interfaces(speech, Path(directory))
        with reserve_private_domain() as variables:
            os.environ.update(variables, ROS_HOME=directory)
            usual, tenfold = (measure_node(chunks, speed) for speed in (1, 10))
    save_result(
        "speech_3_speed",
        title="Spotter speed",
        command="python -m benchmarks.classifier speed DATA",
        method=f"""
            On the same 40 ms chunks, `StreamDetector` takes {ours:.2f} % of a core and
            openWakeWord (`pyopen-wakeword`, one word) {peer:.1f} %. `speech_classifier_node` takes
            {usual:.1f} %, and {tenfold:.0f} % at ten times real time.""",
        tables=[ResultTable(["CPU s", "Library", "Command"], rows)],
    )


def measure_cpu_time(job: Callable[[], object]) -> float:
    """Of this process and its children."""
    started = time.process_time() + sum(os.times()[2:4])
    job()
    return time.process_time() + sum(os.times()[2:4]) - started


def measure_detectors(chunks: np.ndarray) -> np.ndarray:
    """Per cent of a core, for ours and for openWakeWord, taking turns every 4 s of audio."""
    from pyopen_wakeword import Model, OpenWakeWord, OpenWakeWordFeatures

    detector = StreamDetector(load(), RATE)
    features, wake_word = (
        OpenWakeWordFeatures.from_builtin(),
        OpenWakeWord.from_builtin(Model.ALEXA),
    )

    def push_to_peer(data: bytes) -> list[float]:
        embeddings = features.process_streaming(data)
        return [score for each in embeddings for score in wake_word.process_streaming(each)]

    seconds = np.zeros(2)
    for block in np.array_split(chunks, len(chunks) // 100):
        seconds[0] += measure_cpu_time(partial(list, map(detector.push, block)))
        seconds[1] += measure_cpu_time(partial(list, map(push_to_peer, [*map(encode_pcm, block)])))
    return 100 * seconds * RATE / chunks.size


def measure_interfaces(speech: np.ndarray, directory: Path) -> list[list[str]]:
    model, rows = load(), []

    def add_row(name: str, job: Callable[[], object], *arguments: object) -> None:
        words = [sys.executable, "-m", "bp_classifier.cli", *map(str, arguments)]
        command = partial(subprocess.run, words, check=True, stdout=subprocess.DEVNULL)
        rows.append([name, f"{measure_cpu_time(job):.2f}", f"{measure_cpu_time(command):.2f}"])

    paths = [directory / f"{index}.wav" for index in range(500)]
    for path, samples in zip(paths, speech.reshape(-1, RATE), strict=False):
        soundfile.write(path, samples, RATE)
    for count in (50, 500):
        job = partial(list, map(model.predict, paths[:count]))
        add_row(f"`predict`, {count} clips", job, "predict", *paths[:count])
    for minutes in (1, 10):
        path = directory / "long.wav"
        soundfile.write(path, speech[: minutes * 60 * RATE], RATE)
        job = partial(list, detect_utterances(path, model))
        add_row(f"`--stream`, {minutes} min", job, "predict", "--stream", path)
        add_row(f"`evaluate`, {minutes} min", partial(evaluate, model, path), "evaluate", path)
    return rows


def measure_node(chunks: np.ndarray, speed: int) -> float:
    """Per cent of a core, with audio arriving at `speed` times real time."""
    import rclpy
    from std_msgs.msg import Float32MultiArray

    rclpy.init(args=[])
    publisher = rclpy.create_node("benchmark").create_publisher(Float32MultiArray, "audio", 1000)
    command = [sys.executable, "-m", "bp_classifier.ros.speech_classifier_node"]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + DISCOVERY_TIMEOUT
        while not publisher.get_subscription_count():
            if time.monotonic() > deadline:
                raise TimeoutError("speech_classifier_node did not subscribe")
            time.sleep(0.05)
        time.sleep(1)
        period = CHUNK_SAMPLES / RATE / speed
        cpu_before, started = read_cpu_time(process.pid), time.monotonic()
        for index, chunk in enumerate(chunks[: round(NODE_SECONDS / period)]):
            time.sleep(max(started + index * period - time.monotonic(), 0))
            publisher.publish(Float32MultiArray(data=array("f", chunk.tobytes())))
        return 100 * (read_cpu_time(process.pid) - cpu_before) / (time.monotonic() - started)
    finally:
        process.terminate()
        process.wait(DISCOVERY_TIMEOUT)
        rclpy.shutdown()


def read_cpu_time(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
