"""AnyDice programs. What is constant is run while the program is read, and the rest becomes one tree for each output."""
