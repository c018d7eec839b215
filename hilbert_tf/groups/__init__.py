"""Groups of documents, such as eras: how words move between them, and how sure that is."""
