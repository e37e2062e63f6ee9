"""Spoken words: reading, features, augmentation, training and detection in a stream."""

DEFAULT_SENSITIVITY = 0.5
BYTE_FORMATS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4", "u8": "u1"}  # to numpy's names
