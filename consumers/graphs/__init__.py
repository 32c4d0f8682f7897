"""Graphs that come as a file or from networkx, not as events."""
