"""Tiles, objectives, the optimiser, and the loop that joins them."""
