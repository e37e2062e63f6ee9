"""Every tuner beside fixed PIDs, on the same motors. docs/benchmarks.md has the method."""
