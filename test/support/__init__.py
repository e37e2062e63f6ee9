"""What the tests share: node processes, a probe node, and the launch environment."""
