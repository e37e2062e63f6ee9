"""Locating the package's config directory without ROS."""

from pathlib import Path

from bp_core.errors import InputError


def find_config_directory() -> Path:
    """In a checkout, or under the `share` of the prefix that colcon or pip installed into."""
    root = Path(__file__).parents[1]
    installed = (prefix / "share" / "bp_pid_controller" for prefix in root.parents)
    for directory in (root, *installed):
        if (directory / "config" / "drivers").is_dir():
            return directory / "config"
    raise InputError(f"share/bp_pid_controller/config is not installed in any parent of {root}")


def find_driver_config(driver: str) -> Path:
    paths = {path.stem: path for path in (find_config_directory() / "drivers").glob("*.yaml")}
    if driver not in paths:
        raise InputError(f"--driver must be one of {', '.join(sorted(paths))}, not {driver!r}")
    return paths[driver]
