"""What every node shares: declarations, message ports, and running and stopping.

Importing this package needs no ROS. A node's module that imports nothing else of ROS can
therefore be read for its declarations anywhere, and says what to install when it is run.
"""

from bp_core.ros.fields import (
    MessageWriter,
    load_message_type,
    make_array_reader,
    make_number_reader,
)
from bp_core.ros.interface import NodeInterface, Parameter, Service, Topic
from bp_core.ros.ports import Channel, Port
from bp_core.ros.run import run_node

__all__ = [
    "Channel",
    "MessageWriter",
    "NodeInterface",
    "Parameter",
    "Port",
    "Service",
    "Topic",
    "load_message_type",
    "make_array_reader",
    "make_number_reader",
    "run_node",
]
