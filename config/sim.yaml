# The default of sim.launch.py. docs/reference.md lists every parameter.
# There is no state_file: what is learned on a simulated motor must not reach a real one.
/**/motor_plant_node:
  ros__parameters:
    preset: robot_wheel
    rate: 100.0
    command_timeout: 0.5

/**/bp_pid_node:
  ros__parameters:
    max_speed: 30.0
