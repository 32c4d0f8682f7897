"""From settings to messages: commands, the engine, publishing and metrics."""
