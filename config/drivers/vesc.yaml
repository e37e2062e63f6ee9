# A VESC behind vesc_driver, driven by current. Zero current coasts, whereas zero duty would brake
# at the motor's current limit on every timeout, fault and shutdown.
# In vesc_driver's own config set current_min below 0: the shipped 0 forbids braking and reverse.
/**:
  ros__parameters:
    joints: [motor]
    max_command: 5.0  # A; raise it toward the motor's rated current
    max_acceleration: 300.0  # rad/s^2
    feedback:
      topic: sensors/core
      type: vesc_msgs/msg/VescStateStamped
      field: state.speed
      scale: 0.01495997  # electrical rpm to rad/s: 0.10471976 / pole pairs, here 7
      require: [state.fault_code=0]
    command:
      topic: commands/motor/current
      type: std_msgs/msg/Float64
      field: data
