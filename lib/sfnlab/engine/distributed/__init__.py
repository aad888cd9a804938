"""Distributed Map: `reader` gets the items, `run` runs the children, `writer` gives results."""
