"""The motor model: states, process model, input nonlinearity and linearisation."""
