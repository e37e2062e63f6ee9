"""The model that comes with the package, and the code that rebuilds it."""

from pathlib import Path

MODEL = Path(__file__).with_name("commands.npz")
NEGATIVES = Path(__file__).with_name("negatives.npz")
WAKE_WORD, STOP_WORD = "marvin", "stop"
ANYWHERE = (WAKE_WORD, STOP_WORD)  # detected inside sentences too
KEYWORDS = ("down", "go", "left", WAKE_WORD, "no", "right", STOP_WORD, "up", "yes")
