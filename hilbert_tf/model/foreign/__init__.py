"""Other tools' vectors."""
