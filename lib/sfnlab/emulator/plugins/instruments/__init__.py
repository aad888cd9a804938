"""What a lesson or a test can ask of this LocalStack, under /_sfnlab/."""
