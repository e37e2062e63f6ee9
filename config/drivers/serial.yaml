# A board with github.com/joshnewans/ros_arduino_bridge; hbrobotics' original has no PWM request.
# hardware.launch.py starts serial_bridge_node too, which needs counts_per_revolution.
/**:
  ros__parameters:
    port: /dev/ttyUSB0
    joints: [left_wheel, right_wheel]
    max_command: 255.0  # PWM
    max_acceleration: 60.0  # rad/s^2
    setpoint:
      topic: "{joint}/setpoint"
    feedback:
      topic: joint_states
      type: sensor_msgs/msg/JointState
      field: "velocity[{joint}]"
    command:
      topic: commands
      type: std_msgs/msg/Float64MultiArray
      field: "data[{index}]"
