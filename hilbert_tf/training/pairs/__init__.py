"""Geometries, which learn from one pair at a time."""
