"""Control laws: from a setpoint and a measurement to a command."""
