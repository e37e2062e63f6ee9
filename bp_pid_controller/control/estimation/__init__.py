"""Joint estimation of the state and the parameters of the motor model."""
