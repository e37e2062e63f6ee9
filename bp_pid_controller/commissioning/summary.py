"""The table of results."""

import textwrap
from collections.abc import Mapping, Sequence

from bp_pid_controller.commissioning.closed_loop import ERROR_TOLERANCE, Verification
from bp_pid_controller.commissioning.response import JointReport


def format_summary(
    reports: Sequence[JointReport],
    verifications: Sequence[Verification],
    scales: Mapping[str, Sequence[float]],
) -> str:
    """`scales` has each joint's final scale, for the ports "command" and "feedback"."""
    columns, notes = [], []
    for index, (report, verification) in enumerate(zip(reports, verifications, strict=True)):
        log, model = report.log, report.model
        polarities = {
            port: "normal" if values[index] > 0.0 else "reversed" for port, values in scales.items()
        }
        columns.append(
            {
                "": log.name,
                "motor polarity": polarities["command"],
                "encoder polarity": polarities["feedback"],
                "max_speed": f"{report.max_speed:g} rad/s",
                "deadband": f"{model.breakaway_level * log.max_command:.2g} of {log.max_command:g}",
                "feedback rate": f"{report.sensor.rate:.0f} Hz",
                "delay": f"{1000 * model.delay:.0f} ms",
                "sensor": report.sensor.format_kind(),
                "closed-loop error": f"{verification.error:.2f} rad/s",
            }
        )
        notes += [f"{log.name}: {note}" for note in report.notes]
        if verification.error > 2.0 * ERROR_TOLERANCE * report.tested_speed:
            notes.append(f"{log.name}: the closed loop did not settle at every step; see the plot.")
    cells = [list(columns[0]), *(list(column.values()) for column in columns)]
    widths = [max(map(len, column)) + 3 for column in cells]
    rows = ["".join(map(str.ljust, row, widths)).rstrip() for row in zip(*cells, strict=True)]
    return "\n".join(["", *rows, "", *(textwrap.fill(note, 100) for note in notes)])
