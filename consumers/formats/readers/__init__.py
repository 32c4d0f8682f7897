"""One reader per input format, and how JSON records are found and told apart."""
