"""Inference for the single-word audio models of release 0.1, which pool over one window."""
