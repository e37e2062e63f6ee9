"""Layers over sequences shaped (n, time, channels): the parts of a time-delay network."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bp_core.network.causal import Residual, flatten_layers
from bp_core.network.layers import Dense, Layer
from bp_core.network.network import Network


class Convolution(Dense):
    """One dense layer applied to `width` neighbouring frames, at every `stride`-th frame."""

    def __init__(self, inputs: int, outputs: int, width: int, stride: int) -> None:
        super().__init__(width * inputs, outputs)
        self.width, self.stride = width, stride
        self.arguments = (inputs, outputs, width, stride)

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        count, frames, channels = inputs.shape
        padded = np.zeros((count, frames + self.width - 1, channels), inputs.dtype)
        self._padded_shape = padded.shape
        self._unpadded = slice(self.width // 2, self.width // 2 + frames)
        padded[:, self._unpadded] = inputs
        steps = (frames - 1) // self.stride + 1
        per_sample, per_frame, per_value = padded.strides
        windows: np.ndarray = np.ndarray(
            (count, steps, self.width * channels),
            padded.dtype,
            padded,
            strides=(per_sample, per_frame * self.stride, per_value),
        )
        rows = np.ascontiguousarray(windows).reshape(count * steps, -1)
        return super().forward(rows, training).reshape(count, steps, -1)

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        super().store_gradient(_flatten_rows(output_gradient))

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        count, steps, _ = output_gradient.shape
        windows = (
            super().backward(_flatten_rows(output_gradient)).reshape(count, steps, self.width, -1)
        )
        padded = np.zeros(self._padded_shape, windows.dtype)
        for tap in range(self.width):
            padded[:, tap :: self.stride][:, :steps] += windows[:, :, tap]
        return padded[:, self._unpadded]


class BatchNorm(Layer):
    """Standardises each channel over the batch, then applies a learned gain and offset.

    Outside training it uses running averages; `fold_batch_norm` removes it.
    """

    AVERAGING = 0.02
    EPSILON = 1e-5

    def __init__(self, channels: int) -> None:
        self.parameter_shapes = ((channels,), (channels,))
        self.mean = np.zeros(channels)
        self.variance = np.ones(channels)
        self._batch_count = 0

    def bind(self, parameters: list[np.ndarray], gradients: list[np.ndarray]) -> None:
        self.gain, self.offset = parameters
        self.gain_gradient, self.offset_gradient = gradients

    def initialise(self, rng: np.random.Generator) -> None:
        self.gain[:] = 1.0

    def compute_affine(self) -> tuple[np.ndarray, np.ndarray]:
        """The (scale, shift) that this layer applies outside training."""
        scale = self.gain / np.sqrt(self.variance + self.EPSILON)
        dtype = self.gain.dtype
        return scale.astype(dtype), (self.offset - scale * self.mean).astype(dtype)

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        if not training:
            scale, shift = self.compute_affine()
            return inputs * scale + shift
        rows = _flatten_rows(inputs)
        mean = np.einsum("ij->j", rows) / len(rows)
        self._centred = rows - mean
        variance = np.einsum("ij,ij->j", self._centred, self._centred) / len(rows)
        self._inverse_std = 1.0 / np.sqrt(variance + self.EPSILON)
        self._batch_count += 1
        coefficient = max(self.AVERAGING, 1.0 / self._batch_count)
        self.mean += coefficient * (mean - self.mean)
        self.variance += coefficient * (variance - self.variance)
        outputs = self._centred * (self.gain * self._inverse_std)
        outputs += self.offset
        return outputs.reshape(inputs.shape)

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        rows = _flatten_rows(output_gradient)
        self.offset_gradient[:] = np.einsum("ij->j", rows)
        self.gain_gradient[:] = np.einsum("ij,ij->j", rows, self._centred) * self._inverse_std

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        rows = _flatten_rows(output_gradient)
        gradient = self._centred * (self.gain_gradient * self._inverse_std / -len(rows))
        gradient += rows
        gradient -= self.offset_gradient / len(rows)
        gradient *= self.gain * self._inverse_std
        return gradient.reshape(output_gradient.shape)


class Pooling(Layer):
    """Each channel's mean and maximum over time: (n, time, channels) to (n, 2 * channels)."""

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self._inputs = inputs
        mean = inputs.sum(axis=1) / inputs.shape[1]
        return np.concatenate([mean, inputs.max(axis=1)], axis=1)

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        count, frames, channels = self._inputs.shape
        gradient = np.repeat(output_gradient[:, None, :channels] / frames, frames, axis=1)
        peaks = np.arange(count)[:, None], self._inputs.argmax(axis=1), np.arange(channels)
        gradient[peaks] += output_gradient[:, channels:]
        return gradient


def fold_batch_norm(network: Network) -> Network:
    """An equal network for inference, with each BatchNorm merged into the layer before it."""
    folded = Network(_copy_without_batch_norm(network.layers), network.dtype)
    copies = iter(flatten_layers(folded.layers))
    for layer in flatten_layers(network.layers):
        if not isinstance(layer, BatchNorm):
            copy = next(copies)
        if not isinstance(copy, Dense):
            continue
        if isinstance(layer, Dense):
            copy.weights[:], copy.bias[:] = layer.weights, layer.bias
        elif isinstance(layer, BatchNorm):
            scale, shift = layer.compute_affine()
            copy.weights *= scale
            copy.bias[:] = copy.bias * scale + shift
    return folded


def _copy_without_batch_norm(layers: Sequence[Layer]) -> list[Layer]:
    return [
        Residual(_copy_without_batch_norm(layer.branch))
        if isinstance(layer, Residual)
        else type(layer)(*layer.arguments)
        for layer in layers
        if not isinstance(layer, BatchNorm)
    ]


def _flatten_rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
