"""Rules that move a flat parameter array, in place, against its gradient."""

import math

import numpy as np


class Momentum:
    """change = momentum * last change - rate * gradient. Momentum 0 is plain descent."""

    def __init__(self, parameters: np.ndarray, rate: float, momentum: float = 0.0) -> None:
        self.parameters = parameters
        self.rate = rate
        self.momentum = momentum
        self.change = np.zeros_like(parameters)

    def step(self, gradient: np.ndarray) -> None:
        self.change *= self.momentum
        self.change -= self.rate * gradient
        self.parameters += self.change


class Adam:
    """Steps of about `rate`, whatever the gradient's size, with decoupled weight `decay`."""

    def __init__(
        self,
        parameters: np.ndarray,
        rate: float,
        decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
        epsilon: float = 1e-8,
    ) -> None:
        self.parameters = parameters
        self.rate = rate
        self.decay = decay
        self.betas = betas
        self.epsilon = epsilon
        self.steps = 0
        self.mean = np.zeros_like(parameters)
        self.mean_square = np.zeros_like(parameters)

    def step(self, gradient: np.ndarray) -> None:
        first, second = self.betas
        self.steps += 1
        self.mean *= first
        self.mean += (1.0 - first) * gradient
        self.mean_square *= second
        self.mean_square += (1.0 - second) * gradient * gradient
        # Both averages start at zero; these factors take that bias out.
        size_bias = math.sqrt(1.0 - second**self.steps)
        change = self.mean / (np.sqrt(self.mean_square) + self.epsilon * size_bias)
        change *= self.rate * size_bias / (1.0 - first**self.steps)
        if self.decay:
            self.parameters *= 1.0 - self.rate * self.decay
        self.parameters -= change


Optimiser = Momentum | Adam
