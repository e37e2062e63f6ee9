"""Writes benchmarks.md from benchmarks/results/*.json: `python -m docs.make_benchmarks`."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.result_file import RESULTS_DIRECTORY, format_table
from bp_core.files import atomic_write

PAGE = Path(__file__).with_name("benchmarks.md")

INTRODUCTION = """\
# Benchmarks

Each command writes `benchmarks/results/NAME.json`, and `python -m docs.make_benchmarks` generates
this page from those files. Run them from the checkout after `pip install -e '.[benchmarks]'`; those
that start nodes need ROS 2 or the `ros` extra. Every motor is simulated."""

DATA_SECTION = """\
## Data

`BP_TEST_DATA` names a directory of public data that is not in this repository. Without it,
benchmarks and tests skip the parts that need it.

- `commands/{train,valid}/WORD/`, `commands/noise/`: Pete Warden's Speech Commands (CC BY 4.0):
  `mini_speech_commands`, plus `_unknown_` words and noise from the full set. A speaker is in
  `valid/` if the SHA-1 of their name modulo 10 is 2, and in `train/` if it is 3 to 9.
- `DATA`: the [speech data sets](classifier.md#the-shipped-model), and `arabic*/dataset/`.
- `book/data1.mat` to `data4.mat`: a label and 24 cepstral features per row, from chapter 1 of
  "MATLAB neural networks: 30 case studies". Its licence is unknown, so no derived model is shipped.
- `motor-logs/`: logs of real motors, from GitHub: `jga25_370` (tutla53/dc-motor, Apache-2.0),
  `un_dcmotor_2026` (nebisman/DCMotor.jl, MIT), `un_dcmotor_2024` (nebisman/UNDCMotor, MIT),
  `pololu_37d` (my-rice/DC-Motor-Control, BSD-3-Clause), `bldc_axis`
  (CiganOliviu/brushless-DC-electric-motor-identification, MIT)."""


def describe_platform(result: dict[str, Any]) -> str:
    return f"{result['hardware']}, Python {result['python']}"


def render_section(result: dict[str, Any], default_platform: str) -> list[str]:
    platform = describe_platform(result)
    note = "" if platform == default_platform else f" ({platform})"
    blocks = [f"## {result['title']}", f"`{result['command']}`{note}", result["method"]]
    for table in result["tables"]:
        blocks += [table["caption"], format_table(table["header"], table["rows"])]
    blocks += [f"![{text}]({path})" for text, path in result["images"].items()]
    return [block for block in blocks if block]


def render_page(directory: Path = RESULTS_DIRECTORY) -> str:
    """Return the page, with one section per result file in order of file name."""
    results = [json.loads(path.read_text("utf-8")) for path in sorted(directory.glob("*.json"))]
    blocks = [INTRODUCTION]
    if results:
        [(platform, _)] = Counter(map(describe_platform, results)).most_common(1)
        blocks.append(f"Unless a section says otherwise: {platform}.")
        blocks += [block for result in results for block in render_section(result, platform)]
    return "\n\n".join([*blocks, DATA_SECTION]) + "\n"


if __name__ == "__main__":
    with atomic_write(PAGE) as file:
        file.write(render_page())
