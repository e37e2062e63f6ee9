"""The plot of a run on the demo's course."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bp_core.files import save_figure
from bp_pid_controller.sim.mujoco_robot import world
from bp_pid_controller.sim.mujoco_robot.course import CourseLog


def plot_course(log: CourseLog, path: Path) -> None:
    figure = Figure(figsize=(10.0, 6.4), layout="constrained")
    map_axis, speed_axis = figure.subplots(2, gridspec_kw={"height_ratios": [2.0, 1.0]})
    top_start = world.RAMP_START + world.RAMP_RUN
    for x, length, label, colour in (
        (world.RAMP_START, world.RAMP_RUN, "8° up", "0.9"),
        (top_start, world.PLATFORM_LENGTH, "top", "0.8"),
        (top_start + world.PLATFORM_LENGTH, world.RAMP_RUN, "8° down", "0.9"),
    ):
        corner = (x, -world.RAMP_WIDTH / 2.0)
        map_axis.add_patch(Rectangle(corner, length, world.RAMP_WIDTH, color=colour, zorder=0))
        map_axis.text(x + length / 2.0, -0.35, label, ha="center", fontsize=9)
    map_axis.plot(*log.truth[:, 1:3].T, linewidth=3.0, label="true path")
    map_axis.plot(*log.odom[:, 1:3].T, "--", linewidth=1.3, label="odom")
    map_axis.plot(*log.truth[0, 1:3], "ko", label="start")
    title = f"After {log.distance:.1f} m, odom is {100 * log.final_error:.1f} cm from the true pose"
    map_axis.set(xlabel="x (m)", ylabel="y (m)", aspect="equal", title=title)
    map_axis.legend(loc="center", bbox_to_anchor=(0.5, 0.72), ncol=3)

    starts, label = log.start_times, "cmd_vel"
    speed_axis.plot(log.truth[:, 0], log.truth[:, 4], label="true")
    for segment, start, end in zip(log.segments, starts, starts[1:], strict=False):
        if segment.is_silent:
            speed_axis.axvspan(start, end, color="0.9")
            speed_axis.text((start + end) / 2.0, 0.4, "cmd_vel silent\non the slope", ha="center")
        else:
            speed_axis.hlines(segment.linear, start, end, "k", "--", label, linewidth=0.9, zorder=3)
            label = ""
    speed_axis.set(xlabel="time (s)", ylabel="forward speed (m/s)")
    speed_axis.margins(x=0.0)
    speed_axis.legend(loc="upper left", ncol=2)
    for axis in (map_axis, speed_axis):
        axis.grid(alpha=0.25)
    save_figure(figure, path)
