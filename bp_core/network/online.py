"""`Dense`, `Tanh`, `Dense` for online learning: one sample at a time, with no allocation.

A numpy call costs more than a whole pass through a network of this size, so the layers are scalar
loops that can be compiled. The weights have the layout of `Network.parameters`.
"""

from math import exp, sqrt

Vector = list[float]

MAX_WIDTH = 24  # units in a layer
MAX_WEIGHT_COUNT = 512


def compute_logistic(value: float) -> float:
    return 1.0 / (1.0 + exp(-max(value, -60.0)))


class OnlineDense:
    """A fully connected layer on a slice of its network's flat arrays: weights, then biases."""

    def __init__(self, input_count: int, output_count: int, offset: int) -> None:
        self.input_count = input_count
        self.output_count = output_count
        self.offset = offset
        self.bias_offset: int = offset + input_count * output_count

    def forward(self, weights: Vector, inputs: Vector, outputs: Vector) -> None:
        count = self.output_count
        for column in range(count):
            outputs[column] = weights[self.bias_offset + column]
        for row in range(self.input_count):
            value, start = inputs[row], self.offset + row * count
            for column in range(count):
                outputs[column] += value * weights[start + column]

    def add_gradient(self, inputs: Vector, output_gradient: Vector, gradient: Vector) -> None:
        count = self.output_count
        for column in range(count):
            gradient[self.bias_offset + column] += output_gradient[column]
        for row in range(self.input_count):
            value, start = inputs[row], self.offset + row * count
            for column in range(count):
                gradient[start + column] += value * output_gradient[column]

    def backward(self, weights: Vector, output_gradient: Vector, input_gradient: Vector) -> None:
        count = self.output_count
        for row in range(self.input_count):
            total, start = 0.0, self.offset + row * count
            for column in range(count):
                total += weights[start + column] * output_gradient[column]
            input_gradient[row] = total


class OnlineNetwork:
    """Fill `inputs` and call `forward`; then fill `output_gradient` and call `backward`."""

    def __init__(self, input_count: int, hidden_count: int, output_count: int) -> None:
        hidden_size = (input_count + 1) * hidden_count
        self.weight_count: int = hidden_size + (hidden_count + 1) * output_count
        width = max(input_count, hidden_count, output_count)
        if width > MAX_WIDTH or self.weight_count > MAX_WEIGHT_COUNT:
            raise ValueError(f"width={width} or weight_count={self.weight_count} is too large")
        self.hidden_layer = OnlineDense(input_count, hidden_count, 0)
        self.output_layer = OnlineDense(hidden_count, output_count, hidden_size)
        self.weights = [0.0] * MAX_WEIGHT_COUNT
        self.gradient = [0.0] * MAX_WEIGHT_COUNT  # summed over the calls of `backward`
        self.inputs = [0.0] * MAX_WIDTH
        self.hidden = [0.0] * MAX_WIDTH
        self.outputs = [0.0] * MAX_WIDTH
        self.output_gradient = [0.0] * MAX_WIDTH
        self.hidden_gradient = [0.0] * MAX_WIDTH  # before the activation
        self.input_gradient = [0.0] * MAX_WIDTH

    def set_weights(self, weights: list[float]) -> None:
        for index in range(self.weight_count):
            self.weights[index] = weights[index]

    def forward(self) -> None:
        self.hidden_layer.forward(self.weights, self.inputs, self.hidden)
        for unit in range(self.hidden_layer.output_count):
            self.hidden[unit] = 2.0 * compute_logistic(2.0 * self.hidden[unit]) - 1.0  # tanh
        self.output_layer.forward(self.weights, self.hidden, self.outputs)

    def backward(self) -> None:
        """Add d loss / d weights of the last `forward` to `gradient`."""
        self.output_layer.add_gradient(self.hidden, self.output_gradient, self.gradient)
        self.output_layer.backward(self.weights, self.output_gradient, self.hidden_gradient)
        for unit in range(self.hidden_layer.output_count):
            self.hidden_gradient[unit] *= 1.0 - self.hidden[unit] * self.hidden[unit]
        self.hidden_layer.add_gradient(self.inputs, self.hidden_gradient, self.gradient)

    def compute_input_gradient(self) -> None:
        """Continue the last `backward` to the inputs."""
        self.hidden_layer.backward(self.weights, self.hidden_gradient, self.input_gradient)

    def compute_gradient_norm(self) -> float:
        total = 0.0
        for index in range(self.weight_count):
            total += self.gradient[index] * self.gradient[index]
        return sqrt(total)

    def apply_gradient(self, rate: float) -> None:
        """Take one step of gradient descent, and clear `gradient`."""
        for index in range(self.weight_count):
            self.weights[index] -= rate * self.gradient[index]
            self.gradient[index] = 0.0

    def clear_gradient(self) -> None:
        for index in range(self.weight_count):
            self.gradient[index] = 0.0
