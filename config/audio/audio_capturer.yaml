# audio_capturer_node from mgonzs13/audio_common, at its defaults.
/**/speech_classifier_node:
  ros__parameters:
    audio.topic: audio
    audio.type: audio_common_msgs/msg/AudioStamped
    audio.field: audio.audio_data.int16_data
    sample_rate: 16000
