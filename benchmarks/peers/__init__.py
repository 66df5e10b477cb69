"""Other programs that do the same jobs. Each takes an input and an output folder."""
