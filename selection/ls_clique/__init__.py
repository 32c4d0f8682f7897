"""LS-Clique: seeds for the graph that is predicted next. `selector.py` shows the stages."""
