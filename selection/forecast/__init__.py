"""Seeds for the next hop, from online Poisson regression. `selector.py` shows the steps."""
