"""The options, and how they are settled."""
