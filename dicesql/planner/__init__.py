"""Tree to steps: the strategies, the choice among them, and estimates of their size."""
