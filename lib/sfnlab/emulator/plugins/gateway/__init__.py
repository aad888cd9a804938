"""The process, its socket, and the way that every request takes to its service."""
