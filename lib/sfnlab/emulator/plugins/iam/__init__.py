"""Enforces the identity policies of each role that exists in IAM."""
