"""How a Task calls AWS: `calls` answers it, `shapes` converts its data, `jobs` waits for .sync."""
