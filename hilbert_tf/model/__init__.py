"""The trained model in NumPy: queries, the default word vector, and the stored form."""
