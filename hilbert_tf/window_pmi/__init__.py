"""What a typed model keeps of the window model that it was started from."""
