"""A ROS domain that stays on this machine and that no other demo or test is using."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager

# Robots tend to use low ids, and above 101 the DDS ports collide with Linux's ephemeral range.
DOMAIN_IDS = range(50, 100)


@contextmanager
def reserve_private_domain() -> Iterator[dict[str, str]]:
    """Reserve a domain id, and give the environment variables that put a process on it.

    The reservation is the domain's DDS port, bound in TCP, which DDS does not use. The system
    releases it however this process ends.
    """
    for domain_id in random.SystemRandom().sample(DOMAIN_IDS, len(DOMAIN_IDS)):
        with socket.socket() as reservation:
            try:
                reservation.bind(("127.0.0.1", 7400 + 250 * domain_id))
            except OSError:
                continue
            yield {"ROS_DOMAIN_ID": str(domain_id), **_get_local_discovery_variables()}
            return
    raise OSError(f"ROS domains {DOMAIN_IDS[0]} to {DOMAIN_IDS[-1]} are all in use")


def _get_local_discovery_variables() -> dict[str, str]:
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
