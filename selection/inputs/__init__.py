"""What selectors are given, and the models that they keep."""
