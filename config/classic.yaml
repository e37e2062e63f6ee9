# The classic experiment: the textbook BP-PID on a thyristor-fed single-loop DC drive.
/**/motor_plant_node:
  ros__parameters:
    preset: thyristor_drive
    rate: 100.0

/**/bp_pid_node:
  ros__parameters:
    tuner: textbook
    max_speed: 144.0
    plot_rate: 50.0
