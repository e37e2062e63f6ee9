# An ODrive behind odrive_can's node, driven by torque. The loop waits until you arm the axis
# (request_axis_state, 8). Have the drive send its heartbeat, encoder, iq and torque frames at
# the loop's rate: the slowest of the four sets it.
# Firmware 3.x limits the speed in torque mode too, by default to 2 turn/s: raise
# controller.config.vel_limit to the highest speed that you need.
/**:
  ros__parameters:
    joints: [motor]
    max_command: 0.1  # N m
    max_acceleration: 200.0  # rad/s^2
    feedback:
      topic: "odrive_axis{index}/controller_status"
      type: odrive_can/msg/ControllerStatus
      field: vel_estimate
      scale: 6.28318531  # turn/s to rad/s
      require: [axis_state=8, active_errors=0]
    command:
      topic: "odrive_axis{index}/control_message"
      type: odrive_can/msg/ControlMessage
      field: input_torque
      constants: [control_mode=1, input_mode=1]  # torque control, passed straight through
