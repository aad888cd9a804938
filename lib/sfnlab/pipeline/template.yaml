AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Hands requests to vendors and waits for their webhooks, with Step Functions callbacks.

Parameters:
  SenderEmail:
    Type: String
    Description: Sends the approval emails. It must be verified in SES.
  ReviewerEmail:
    Type: String
    Description: Receives the approval emails.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Receives the alarms. If it is empty, the reviewer does.
  VendorTimeoutSeconds: {Type: Number, Default: 86400, MinValue: 1}
  ApprovalTimeoutSeconds: {Type: Number, Default: 604800, MinValue: 1}
  PaymentTimeoutSeconds: {Type: Number, Default: 300, MinValue: 1}
  FulfilmentTimeoutSeconds: {Type: Number, Default: 86400, MinValue: 1}
  MaxReceiveCount:
    Type: Number
    Default: 3
    MinValue: 1
    Description: Deliveries before a message is a dead letter. AWS advises at least 5 with Lambda.
  FunctionTimeoutSeconds: {Type: Number, Default: 15, MinValue: 1, MaxValue: 60}
  VisibilityTimeoutSeconds:
    Type: Number
    Default: 90
    MinValue: 1
    Description: The gap between deliveries. AWS advises six times the function timeout.
  VendorCallSeconds:
    Type: Number
    Default: 4
    MinValue: 1
    Description: How long a vendor has to answer a call. Three must fit in the function timeout.
  MaxConcurrency:
    Type: Number
    Default: 5
    MinValue: 2
    Description: How many batches each queue's function may work on at once.
  LogRetentionDays: {Type: Number, Default: 30}
  LocalStackUrl:
    Type: String
    Default: ""
    Description: Leave empty on AWS. LocalStack serves REST APIs under its own address.

Conditions:
  OnAws: !Equals [!Ref LocalStackUrl, ""]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]

Globals:
  Function:
    CodeUri: src/
    Runtime: python3.14 # The newest that the SAM CLI can build.
    MemorySize: 256
    Timeout: !Ref FunctionTimeoutSeconds
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        WAITS_TABLE: !Ref WaitsTable
        STATUS_TABLE: !Ref StatusTable
        RESULTS_BUCKET: !Ref ResultsBucket
        VENDORS_SECRET: !Ref VendorsSecret
        ENTRY_DEAD_LETTERS: !Ref EntryDeadLetters
        LOOSE_ENDS: !Ref ProcessingDeadLetters
        FUNCTION_SECONDS: !Ref FunctionTimeoutSeconds
        VENDOR_SECONDS: !Ref VendorCallSeconds
        TIMEOUTS: !Sub >-
          {"vendor": ${VendorTimeoutSeconds}, "approval": ${ApprovalTimeoutSeconds},
          "payment": ${PaymentTimeoutSeconds}, "fulfilment": ${FulfilmentTimeoutSeconds}}

Resources:
  # Queues. Whatever goes wrong passes through ProcessingDeadLetters, whose function gives the
  # request an ending. What needs a person then waits in EntryDeadLetters.

  EntryQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !Ref VisibilityTimeoutSeconds
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt ProcessingDeadLetters.Arn
        maxReceiveCount: !Ref MaxReceiveCount
  EntryDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: 1209600
  ProcessingQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !Ref VisibilityTimeoutSeconds
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt ProcessingDeadLetters.Arn
        maxReceiveCount: !Ref MaxReceiveCount
  ProcessingDeadLetters:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: !Ref VisibilityTimeoutSeconds
      MessageRetentionPeriod: 1209600
      RedrivePolicy: {deadLetterTargetArn: !GetAtt EntryDeadLetters.Arn, maxReceiveCount: 1000}

  # Stores

  WaitsTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
      TimeToLiveSpecification: {AttributeName: expiresAt, Enabled: true}
  StatusTable:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: id, AttributeType: S}]
      KeySchema: [{AttributeName: id, KeyType: HASH}]
  ResultsBucket:
    Type: AWS::S3::Bucket
    Properties:
      LifecycleConfiguration:
        Rules: [{Status: Enabled, ExpirationInDays: 90}]
  VendorsSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Each vendor's url, apiKey and webhookSecrets, by vendor id.
      SecretString: "{}"

  # The workflow

  StateMachine:
    Type: AWS::Serverless::StateMachine
    Properties:
      DefinitionUri: workflow.asl.json
      DefinitionSubstitutions:
        ProcessingQueue: !Ref ProcessingQueue
        Steward: !GetAtt Steward.Arn
      Policies:
        - Statement:
            - Effect: Allow
              Action: sqs:SendMessage
              # An execution that the first release started leaves its own dead letter.
              Resource: [!GetAtt ProcessingQueue.Arn, !GetAtt EntryDeadLetters.Arn]
            - {Effect: Allow, Action: lambda:InvokeFunction, Resource: !GetAtt Steward.Arn}

  # No catcher sees StopExecution or States.Runtime, so EventBridge reports them.
  ExecutionBrokeOff:
    Type: AWS::Events::Rule
    Properties:
      EventPattern:
        source: [aws.states]
        detail-type: [Step Functions Execution Status Change]
        detail:
          stateMachineArn: [!Ref StateMachine]
          status: [ABORTED, FAILED, TIMED_OUT]
      Targets: [{Id: dead-letters, Arn: !GetAtt ProcessingDeadLetters.Arn}]
  ExecutionBrokeOffPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref ProcessingDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: events.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt ProcessingDeadLetters.Arn
            Condition:
              ArnEquals: {aws:SourceArn: !GetAtt ExecutionBrokeOff.Arn}

  Steward:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.steward.handler
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !GetAtt WaitsTable.Arn
            - {Effect: Allow, Action: dynamodb:UpdateItem, Resource: !GetAtt StatusTable.Arn}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VendorsSecret}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${ResultsBucket.Arn}/*"}
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt EntryDeadLetters.Arn, !GetAtt ProcessingDeadLetters.Arn]

  # Queue consumers. SAM's SQS event would grant every queue in the account, so the triggers are
  # written out.

  Starter:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.starter.handler
      Environment:
        Variables:
          STATE_MACHINE: !Ref StateMachine
      Policies:
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
              Resource: !GetAtt EntryQueue.Arn
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:PutItem]
              Resource: !GetAtt StatusTable.Arn
            - {Effect: Allow, Action: states:StartExecution, Resource: !Ref StateMachine}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VendorsSecret}
  StarterTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref Starter
      EventSourceArn: !GetAtt EntryQueue.Arn
      BatchSize: 10
      ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrency}
      FunctionResponseTypes: [ReportBatchItemFailures]

  Worker:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.worker.handler
      Environment:
        Variables:
          SENDER_EMAIL: !Ref SenderEmail
          REVIEWER_EMAIL: !Ref ReviewerEmail
          API_URL: !If
            - OnAws
            - !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live"
            - !Sub "${LocalStackUrl}/_aws/execute-api/${Api}/live"
      Policies:
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
              Resource: !GetAtt ProcessingQueue.Arn
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !GetAtt WaitsTable.Arn
            - {Effect: Allow, Action: dynamodb:UpdateItem, Resource: !GetAtt StatusTable.Arn}
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VendorsSecret}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${ResultsBucket.Arn}/*"}
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt ProcessingDeadLetters.Arn}
            - Effect: Allow
              Action: [states:SendTaskHeartbeat, states:SendTaskSuccess, states:SendTaskFailure]
              Resource: !Ref StateMachine
            - Effect: Allow
              Action: ses:SendEmail
              # The sender may be verified by its domain, and may have a default configuration set.
              # The SES sandbox checks the reviewer too.
              Resource:
                - !Sub "arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:identity/*"
                - !Sub "arn:${AWS::Partition}:ses:${AWS::Region}:${AWS::AccountId}:configuration-set/*"
              Condition:
                StringEquals: {ses:FromAddress: !Ref SenderEmail}
  WorkerTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref Worker
      EventSourceArn: !GetAtt ProcessingQueue.Arn
      BatchSize: 3
      ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrency}
      FunctionResponseTypes: [ReportBatchItemFailures]

  DeadLetters:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.dead_letters.handler
      Environment:
        Variables:
          ENTRY_QUEUE_ARN: !GetAtt EntryQueue.Arn
          STATE_MACHINE: !Ref StateMachine
      Policies:
        - Statement:
            - Effect: Allow
              Action: [sqs:ReceiveMessage, sqs:DeleteMessage, sqs:GetQueueAttributes]
              Resource: !GetAtt ProcessingDeadLetters.Arn
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !GetAtt WaitsTable.Arn
            - Effect: Allow
              Action: [states:SendTaskSuccess, states:SendTaskFailure]
              Resource: !Ref StateMachine
            - Effect: Allow
              Action: states:DescribeExecution
              Resource: !Sub "arn:${AWS::Partition}:states:${AWS::Region}:${AWS::AccountId}:execution:${StateMachine.Name}:*"
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !GetAtt StatusTable.Arn
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VendorsSecret}
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt EntryDeadLetters.Arn, !GetAtt ProcessingDeadLetters.Arn]
  DeadLettersTrigger:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref DeadLetters
      EventSourceArn: !GetAtt ProcessingDeadLetters.Arn
      BatchSize: 1
      ScalingConfig: {MaximumConcurrency: !Ref MaxConcurrency}
      FunctionResponseTypes: [ReportBatchItemFailures]

  # The REST API

  Api:
    Type: AWS::Serverless::Api
    Properties:
      Name: !Ref AWS::StackName
      StageName: live
      EndpointConfiguration: {Type: REGIONAL}
      OpenApiVersion: 3.0.1 # Without it SAM adds a second stage, named Stage.

  Webhook:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.webhook.handler
      Events:
        Post:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: post, Path: "/webhooks/{vendorId}"}
      Policies:
        - Statement:
            - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref VendorsSecret}
            - {Effect: Allow, Action: dynamodb:UpdateItem, Resource: !GetAtt WaitsTable.Arn}
            - {Effect: Allow, Action: s3:PutObject, Resource: !Sub "${ResultsBucket.Arn}/*"}
            - {Effect: Allow, Action: sqs:SendMessage, Resource: !GetAtt ProcessingDeadLetters.Arn}
            - Effect: Allow
              Action: [states:SendTaskSuccess, states:SendTaskFailure]
              Resource: !Ref StateMachine

  Review:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.review.handler
      Events:
        Show:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: "/approvals/{reference}/{code}"}
        Decide:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: post, Path: "/approvals/{reference}/{code}"}
        CutBeforeTheCode:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: "/approvals/{reference}"}
        CutBeforeTheReference:
          Type: Api
          Properties: {RestApiId: !Ref Api, Method: get, Path: /approvals}
      Policies:
        - Statement:
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:UpdateItem]
              Resource: !GetAtt WaitsTable.Arn
            - Effect: Allow
              Action: [states:SendTaskHeartbeat, states:SendTaskSuccess, states:SendTaskFailure]
              Resource: !Ref StateMachine

  Status:
    Type: AWS::Serverless::Function
    Properties:
      Handler: app.handlers.status.handler
      Events:
        Get:
          Type: Api
          Properties:
            RestApiId: !Ref Api
            Method: get
            Path: /status
            # Put your front end's own authoriser here.
            Auth: {Authorizer: AWS_IAM, InvokeRole: NONE}
      Policies:
        - Statement:
            - {Effect: Allow, Action: dynamodb:GetItem, Resource: !GetAtt StatusTable.Arn}

  # Logs and alarms

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays
  Alarms:
    Type: AWS::SNS::Topic
    Properties:
      Subscription:
        - Protocol: email
          Endpoint: !If [HasAlarmEmail, !Ref AlarmEmail, !Ref ReviewerEmail]
  NeedsAttentionAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A request is waiting for a person in the entry dead-letter queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt EntryDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  LooseEndsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: DeadLetters has been failing on a message for an hour. See its log.
      Namespace: AWS/SQS
      # A message that keeps failing is nearly always in flight. The age of the oldest message would
      # miss it, because that leaves out one which has been received three times.
      MetricName: ApproximateNumberOfMessagesNotVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ProcessingDeadLetters.QueueName}]
      Statistic: Minimum
      Period: 300
      EvaluationPeriods: 12
      DatapointsToAlarm: 10
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  UnreadLooseEndsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message has waited an hour for DeadLetters. Check that its trigger is on.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt ProcessingDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 3600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  StoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: An execution was stopped. Check that its request became a dead letter.
      Namespace: AWS/States
      MetricName: ExecutionsAborted
      Dimensions: [{Name: StateMachineArn, Value: !Ref StateMachine}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  WebhookAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The webhook is failing, so vendors have to send their results again.
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Webhook}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]
  RefusedCallsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The API is refusing calls. If the log says "Refused a webhook", check the keys.
      Namespace: AWS/ApiGateway
      MetricName: 4XXError
      Dimensions: [{Name: ApiName, Value: !Ref AWS::StackName}]
      Statistic: Sum
      Period: 3600
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 2 # One webhook and its first retries are enough, and one mistyped link is not.
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

Outputs:
  EntryQueueUrl: {Value: !Ref EntryQueue}
  EntryQueueArn: {Value: !GetAtt EntryQueue.Arn}
  EntryDeadLettersArn: {Value: !GetAtt EntryDeadLetters.Arn}
  StateMachineArn: {Value: !Ref StateMachine}
  VendorsSecretArn: {Value: !Ref VendorsSecret}
  ResultsBucketName: {Value: !Ref ResultsBucket}
  AlarmsTopicArn: {Value: !Ref Alarms}
  LogGroupName: {Value: !Ref Logs}
  ApiUrl:
    Value: !If
      - OnAws
      - !Sub "https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live"
      - !Sub "${LocalStackUrl}/_aws/execute-api/${Api}/live"
