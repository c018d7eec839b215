"""Token streams to sparse cooccurrence counts, and their stored form."""
