"""Spreadsheets and other delimited tables as events."""
