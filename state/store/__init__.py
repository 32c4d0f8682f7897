"""What outlives the process, and its format."""
