# ros2_control: joint_state_broadcaster, and a forward command controller on an effort interface.
# That controller holds its last command for ever, so keep the watchdog.
/**:
  ros__parameters:
    joints: [left_wheel_joint, right_wheel_joint]  # all of the controller's joints, in its order
    max_command: 1.0  # in the unit that your hardware plugin gives to effort
    max_acceleration: 60.0  # rad/s^2
    setpoint:
      topic: "{joint}/setpoint"
    feedback:
      topic: joint_states
      type: sensor_msgs/msg/JointState
      field: "velocity[{joint}]"
    command:
      topic: effort_controller/commands
      type: std_msgs/msg/Float64MultiArray
      field: "data[{index}]"
