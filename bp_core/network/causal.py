"""Causal layers over sequences shaped (n, time, channels), and their evaluation on a stream."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from bp_core.network.layers import Dense, Layer


class CausalConvolution(Dense):
    """A dense layer over the current frame and `width - 1` earlier ones, `dilation` apart.

    There is one output for every `stride` frames, aligned with the last of them. The frame count
    must be a multiple of `stride`. Frames before the first are zero.
    """

    def __init__(
        self, inputs: int, outputs: int, width: int, stride: int = 1, dilation: int = 1
    ) -> None:
        super().__init__(width * inputs, outputs)
        self.arguments = (inputs, outputs, width, stride, dilation)
        self.history_length = (width - 1) * dilation
        self._stride = stride
        self._offsets = [tap * dilation + stride - 1 for tap in range(width)]

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        count, _, channels = inputs.shape
        history = np.zeros((count, self.history_length, channels), inputs.dtype)
        return self.convolve_padded(np.concatenate([history, inputs], axis=1))

    def convolve_padded(self, padded: np.ndarray) -> np.ndarray:
        """Outputs for inputs that begin with `history_length` earlier frames."""
        self._padded_shape = count, padded_length, _ = padded.shape
        taps = [padded[:, tap] for tap in self._get_tap_slices(padded_length)]
        rows = np.concatenate(taps, axis=2).reshape(-1, len(self.weights))
        return super().forward(rows, False).reshape(count, -1, len(self.bias))

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        super().store_gradient(output_gradient.reshape(-1, len(self.bias)))

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        count, padded_length, channels = self._padded_shape
        rows = super().backward(output_gradient.reshape(-1, len(self.bias)))
        taps = rows.reshape(count, -1, len(self._offsets), channels)
        padded = np.zeros(self._padded_shape, rows.dtype)
        for index, tap in enumerate(self._get_tap_slices(padded_length)):
            padded[:, tap] += taps[:, :, index]
        return padded[:, self.history_length :]

    def _get_tap_slices(self, padded_length: int) -> list[slice]:
        span = padded_length - self.history_length - self._stride + 1
        return [slice(offset, offset + span, self._stride) for offset in self._offsets]


class Residual(Layer):
    """`inputs + branch(inputs)`, where the branch is a chain of layers that keeps the shape."""

    def __init__(self, branch: Sequence[Layer]) -> None:
        self.branch = list(branch)
        self.parameter_shapes = tuple(shape for each in branch for shape in each.parameter_shapes)

    def bind(self, parameters: list[np.ndarray], gradients: list[np.ndarray]) -> None:
        start = 0
        for layer in self.branch:
            end = start + len(layer.parameter_shapes)
            layer.bind(parameters[start:end], gradients[start:end])
            start = end

    def initialise(self, rng: np.random.Generator) -> None:
        for layer in self.branch:
            layer.initialise(rng)

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        values = inputs
        for layer in self.branch:
            values = layer.forward(values, training)
        return inputs + values

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        for layer in self.branch[:0:-1]:
            layer.store_gradient(output_gradient)
            output_gradient = layer.backward(output_gradient)
        self.branch[0].store_gradient(output_gradient)
        self._first_output_gradient = output_gradient

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient + self.branch[0].backward(self._first_output_gradient)


def flatten_layers(layers: Sequence[Layer]) -> list[Layer]:
    """The layers in order, with each `Residual` replaced by its branch."""
    return [
        inner
        for layer in layers
        for inner in (flatten_layers(layer.branch) if isinstance(layer, Residual) else [layer])
    ]


class LayerStream:
    """Evaluates causal layers on consecutive chunks, computing every activation once.

    The concatenated outputs equal those of one forward pass over the whole sequence.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self._histories: dict[Layer, np.ndarray] = {}

    def push(self, inputs: np.ndarray) -> np.ndarray:
        """Outputs for the next frames (n, time, channels), a multiple of the total stride."""
        return self._apply_layers(self._layers, inputs)

    def _apply_layers(self, layers: Sequence[Layer], values: np.ndarray) -> np.ndarray:
        for layer in layers:
            if isinstance(layer, Residual):
                values = values + self._apply_layers(layer.branch, values)
            elif isinstance(layer, CausalConvolution):
                count, frame_count, channels = values.shape
                history = self._histories.get(layer)
                if history is None:
                    history = np.zeros((count, layer.history_length, channels), values.dtype)
                padded = np.concatenate([history, values], axis=1)
                self._histories[layer] = padded[:, frame_count:]
                values = layer.convolve_padded(padded)
            else:
                values = layer.forward(values, False)
        return values
