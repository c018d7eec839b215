"""The SavedModel, and other tools' formats."""
