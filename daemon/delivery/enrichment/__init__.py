"""Parsing and scoring, spread over a consumer group."""
