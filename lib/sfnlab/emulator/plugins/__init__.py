"""What sfnlab adds to LocalStack, with one place for each AWS service.

It all runs in LocalStack's own Python environment.
"""
