"""Stored folders, locks, work folders, and the lines and rows of files."""
