"""From bytes to batches of events: sources, readers and opinion scoring."""
