"""The vectors of phrases, from those of their words."""
