"""The engine on files and generated events."""
