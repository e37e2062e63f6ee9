"""`motor_plant_node`: a simulated motor and driver."""
