"""Back-propagation networks in numpy: layers, optimisers and model files."""

from bp_core.network.layers import Dense, Dropout, Layer, Logistic, Relu, Tanh
from bp_core.network.model_file import load_model, save_model
from bp_core.network.network import Network
from bp_core.network.optimisers import Adam, Momentum

__all__ = [
    "Adam",
    "Dense",
    "Dropout",
    "Layer",
    "Logistic",
    "Momentum",
    "Network",
    "Relu",
    "Tanh",
    "load_model",
    "save_model",
]
