# A micro-ROS board with a Float32 each way. The topics are the firmware's choice.
# Give the firmware a command timeout too: no zero can reach a board whose link is down.
/**:
  ros__parameters:
    joints: [motor]
    max_command: 100.0  # % of full PWM
    max_acceleration: 60.0  # rad/s^2
    feedback:
      topic: vel_rad_s
      type: std_msgs/msg/Float32
      field: data
      scale: 1.0  # 0.10472 if the board sends rpm
    command:
      topic: pwm_input
      type: std_msgs/msg/Float32
      field: data
