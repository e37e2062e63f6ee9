"""`bp_pid_node`: the speed controller as a node."""
