"""Each platform's JSON records as events."""
