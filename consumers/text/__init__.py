"""The opinion in a text."""
