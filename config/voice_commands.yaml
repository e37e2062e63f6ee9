# What each word commands. Voice is no emergency stop.
# Quote "yes", "no", "on" and "off": YAML reads them as true and false.
/**/voice_command_node:
  ros__parameters:
    wake_words: ["marvin"]  # [""] lets any "go" start the motor
    start_words: ["go"]
    stop_words: ["stop"]
    faster_words: ["up"]
    slower_words: ["down"]
    # presets: ["no=-5", "yes=5"]
    start_speed: 10.0  # rad/s
    speed_step: 5.0
    max_speed: 20.0
    motion_timeout: 10.0  # s without a new command
    # With `output: cmd_vel`:
    left_words: ["left"]
    right_words: ["right"]
    max_linear_speed: 0.4  # m/s at max_speed
    turn_rate: 0.8  # rad/s
    turn_duration: 2.0  # s
