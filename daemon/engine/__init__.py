"""The loop that turns events into results, and its workers."""
