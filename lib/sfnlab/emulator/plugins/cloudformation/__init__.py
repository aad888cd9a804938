"""What LocalStack's CloudFormation lacks for the stacks that we deploy."""
