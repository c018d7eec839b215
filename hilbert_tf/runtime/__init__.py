"""Memory, cores, worker processes, clusters and progress."""
