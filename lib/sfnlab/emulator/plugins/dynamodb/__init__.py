"""DynamoDB from moto, in place of the Java server that LocalStack would download."""
