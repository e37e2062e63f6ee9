"""Benchmarks of the keyword spotter and the table classifier."""
