"""`serial_bridge_node`: a driver for ros_arduino_bridge boards."""
