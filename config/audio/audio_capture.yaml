# audio_capture from ros-drivers/audio_common. Start it with format:=wave: its default is MP3.
/**/speech_classifier_node:
  ros__parameters:
    audio.topic: /audio/audio
    audio.type: audio_common_msgs/msg/AudioData
    audio.field: data
    byte_format: s16le
    sample_rate: 16000
