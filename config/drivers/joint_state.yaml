# Below an unmodified diff_drive_controller, through the topic-based ros2_control plugin: its
# velocity commands are the setpoints, and the driver or simulator takes efforts in a JointState.
# The plugin is topic_based_ros2_control/TopicBasedSystem on Humble, and from Jazzy on
# joint_state_topic_hardware_interface/JointStateTopicSystem. Set its
# trigger_joint_command_threshold to -1, so that it sends on every cycle. Its default topics are
# absolute, so these two are as well: with several robots, rename them in the plugin and here.
/**:
  ros__parameters:
    joints: [left_wheel_joint, right_wheel_joint]
    max_command: 1.0  # in the driver's unit of effort
    max_acceleration: 60.0  # rad/s^2
    setpoint:
      topic: /robot_joint_commands
      type: sensor_msgs/msg/JointState
      field: "velocity[{joint}]"
    feedback:
      topic: /robot_joint_states
      type: sensor_msgs/msg/JointState
      field: "velocity[{joint}]"
    command:
      topic: joint_command
      type: sensor_msgs/msg/JointState
      field: "effort[{joint}]"
