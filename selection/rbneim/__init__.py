"""RbneIM: seeds from a role-based network embedding. `selector.py` shows the stages."""
