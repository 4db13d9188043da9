"""AnyDice. What is constant is run while a program is read, and the rest becomes one tree for each output."""
