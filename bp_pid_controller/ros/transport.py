"""Disabling Fast DDS's shared memory for a node.

A process that is killed or frozen while it holds a lock there blocks its publishers for 2 s, and
a blocked driver cannot apply the watchdog's zero. UDP has no such lock.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

# Fast DDS 2 reads only the first. Fast DDS 3 (from Kilted on) warns that it is deprecated.
_OLD_VARIABLE, _NEW_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"
_USER_VARIABLES = (
    _OLD_VARIABLE,
    _NEW_VARIABLE,
    "FASTDDS_BUILTIN_TRANSPORTS",
    "ROS_DISCOVERY_SERVER",
)


def get_udp_environment(environment: Mapping[str, str], config_directory: Path) -> dict[str, str]:
    """Variables to add to `environment`; none if it already configures the DDS transport."""
    uses_fast_dds = "fast" in (environment.get("RMW_IMPLEMENTATION") or "fast")
    if not uses_fast_dds or any(map(environment.get, _USER_VARIABLES)):
        return {}
    is_local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if not is_local or environment.get("ROS_STATIC_PEERS"):
        return {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    variable = _NEW_VARIABLE if _has_fast_dds_3(environment) else _OLD_VARIABLE
    return {
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        variable: str(config_directory / "udp_on_localhost.xml"),
    }


def _has_fast_dds_3(environment: Mapping[str, str]) -> bool:
    """Version 3 renamed the package from fastrtps. The rclpy wheels install into `sys.prefix`."""
    prefixes = (environment.get("AMENT_PREFIX_PATH") or sys.prefix).split(os.pathsep)
    return any(Path(prefix, "share", "fastdds").is_dir() for prefix in prefixes)
