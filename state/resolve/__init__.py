"""Settles a hop's events: duplicates, deletes, references and campaigns."""
