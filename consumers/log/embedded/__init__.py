"""The embedded log: one SQLite file in the state folder, for one machine."""
