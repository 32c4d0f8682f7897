"""The canonical event, and batches of them as columns."""
