"""How far a set of seeds reaches, and how two sets compare."""
