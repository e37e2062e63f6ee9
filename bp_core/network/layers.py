"""Fully connected layers and activations, each with its forward and backward pass."""

from __future__ import annotations

import numpy as np


class Layer:
    """One stage of a network. `forward` keeps what the next `backward` needs."""

    parameter_shapes: tuple[tuple[int, ...], ...] = ()
    arguments: tuple[float, ...] = ()  # to the constructor, so that a file can rebuild the layer

    def bind(self, parameters: list[np.ndarray], gradients: list[np.ndarray]) -> None:
        """Take views, in `parameter_shapes`, of the network's two flat arrays."""

    def initialise(self, rng: np.random.Generator) -> None:
        """Draw the starting weights."""

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        raise NotImplementedError

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        """Write d loss / d parameters, summed over the samples."""

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        """Return d loss / d inputs. Called after `store_gradient`."""
        raise NotImplementedError


class Dense(Layer):
    """`inputs @ weights + bias`, from (n, inputs) to (n, outputs)."""

    def __init__(self, inputs: int, outputs: int) -> None:
        self.parameter_shapes = ((inputs, outputs), (outputs,))
        self.arguments = (inputs, outputs)

    def bind(self, parameters: list[np.ndarray], gradients: list[np.ndarray]) -> None:
        self.weights, self.bias = parameters
        self.weight_gradient, self.bias_gradient = gradients

    def initialise(self, rng: np.random.Generator) -> None:
        """Glorot's uniform weights, which keep the signal's size from layer to layer."""
        limit = np.sqrt(6.0 / sum(self.weights.shape))
        self.weights[:] = rng.uniform(-limit, limit, self.weights.shape)

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self.inputs = inputs
        outputs = inputs.dot(self.weights)
        outputs += self.bias
        return outputs

    def store_gradient(self, output_gradient: np.ndarray) -> None:
        self.inputs.T.dot(output_gradient, out=self.weight_gradient)
        if len(output_gradient) == 1:  # a copy costs a fifth of a reduction
            self.bias_gradient[:] = output_gradient
        else:
            np.einsum("ij->j", output_gradient, out=self.bias_gradient)

    def sample_gradients(self, output_gradient: np.ndarray) -> np.ndarray:
        """What `store_gradient` sums, as one row of (weights, bias) per sample."""
        weights = self.inputs[:, :, None] * output_gradient[:, None, :]
        return np.hstack([weights.reshape(len(weights), -1), output_gradient])

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient.dot(self.weights.T)


class Tanh(Layer):
    """tanh x, between -1 and 1."""

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self.outputs = np.tanh(inputs)
        return self.outputs

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient - output_gradient * self.outputs * self.outputs


class Logistic(Layer):
    """1 / (1 + exp -x), between 0 and 1."""

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self.outputs = 0.5 + 0.5 * np.tanh(0.5 * inputs)  # this form cannot overflow
        return self.outputs

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient * (self.outputs - self.outputs * self.outputs)


class Relu(Layer):
    """max(x, 0)."""

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self.outputs = np.maximum(inputs, 0)
        return self.outputs

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient * (self.outputs > 0)


class Dropout(Layer):
    """While training, zeroes a random `fraction` of the values and scales up the rest."""

    def __init__(self, fraction: float) -> None:
        self.fraction = fraction
        self.arguments = (fraction,)

    def initialise(self, rng: np.random.Generator) -> None:
        self._rng = rng

    def forward(self, inputs: np.ndarray, training: bool) -> np.ndarray:
        self._scale: np.ndarray | float = 1.0
        if not training:
            return inputs
        kept = self._rng.random(inputs.shape, dtype=np.float32) >= self.fraction
        self._scale = kept.astype(inputs.dtype) / (1.0 - self.fraction)
        return inputs * self._scale

    def backward(self, output_gradient: np.ndarray) -> np.ndarray:
        return output_gradient * self._scale
