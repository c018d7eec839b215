"""The default word vector, which is made from the trained tables."""
