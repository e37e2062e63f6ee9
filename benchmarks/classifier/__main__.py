"""python -m benchmarks.classifier PART DATA

DATA is the directory that the shipped model is rebuilt from, with the Arabic Speech Commands data
set as arabic*/ for `own_words`. For `table`, it holds book/.
"""

import os
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("spotting", "own_words", "speed", "table"))
    parser.add_argument("data", type=Path)
    options = parser.parse_args()
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # before numpy loads
    import_module(f"{__package__}.{options.part}").run_benchmark(options.data)


main()
