"""Build steps for setup.py. Not installed."""
