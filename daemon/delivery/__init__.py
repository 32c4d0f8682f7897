"""Between the engine and the log: input, publishing and recovery."""
