"""Tells a change in who sways a conversation from noise."""
