"""Step Functions, from our own engine."""
