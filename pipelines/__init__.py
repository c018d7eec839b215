"""One absl binary a command. Each parses flags, calls the library and prints."""
