"""`watchdog_node`: sends zero when the controller has died or hung."""
