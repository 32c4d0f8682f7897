"""Finding out which of a table's columns holds what."""
