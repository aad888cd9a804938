"""SQS on the clock, and the reader that triggers and pipes share."""
