"""Influence and opinion, derived from a window's rows."""
