# The simulated robot of robot.launch.py. Its max_speed and geometry are exact.
/**:
  ros__parameters:
    joints: [left_wheel, right_wheel]
    max_speed: 21.8  # rad/s
    max_command: 1.0  # duty
    max_acceleration: 40.0  # rad/s^2
    wheel_radius: 0.05  # m
    wheel_separation: 0.3  # m
    feedback:
      topic: joint_states
      type: sensor_msgs/msg/JointState
      field: "velocity[{joint}]"
    command:
      topic: commands
      type: std_msgs/msg/Float64MultiArray
      field: "data[{index}]"
