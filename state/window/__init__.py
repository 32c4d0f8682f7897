"""One campaign's sliding window, and the rows that it holds."""
