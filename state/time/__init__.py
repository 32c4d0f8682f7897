"""Event time: when a window closes, and where events wait for that."""
