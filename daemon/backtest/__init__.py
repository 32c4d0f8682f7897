"""Scores seed sets by what happened next."""
