"""The evidence is the IAM guide's "Policy evaluation logic", and the Step Functions guide's
"Additional permissions for tasks using .sync". The messages are from public bug reports."""

import json

import boto3
import pytest
from botocore.exceptions import ClientError

from machines import chain, ecs_job, glue_job, task
from policies import allow, deny, policy, role_of

QUEUES = "arn:aws:sqs:us-east-1:000000000000:"
RULE_ACTIONS = ["events:PutRule", "events:PutTargets", "events:DescribeRule"]


@pytest.fixture
def role(lab):
    return role_of(lab)


def client_as(lab, role_arn, service):
    issued = lab.client("sts").assume_role(RoleArn=role_arn, RoleSessionName="me")["Credentials"]
    keys = issued["AccessKeyId"], issued["SecretAccessKey"], issued["SessionToken"]
    return boto3.Session(*keys).client(service)


def is_allowed(call, **arguments):
    try:
        call(**arguments)
    except ClientError as error:
        assert "is not authorized to perform" in str(error)
        return False
    return True


def start(lab, role_arn, state):
    machine = lab.client("stepfunctions").create_state_machine(
        name=lab.name("machine"), definition=json.dumps(chain(state)), roleArn=role_arn
    )
    return lab.start(machine["stateMachineArn"])


def test_statements_are_evaluated_as_iam_does(lab, role, queue):
    sqs, arn = client_as(lab, role(), "sqs"), QUEUES + lab.name("tokens")
    unknowable = {"Condition": {"IpAddress": {"aws:SourceIp": "192.0.2.0/24"}}}
    cases = [
        ([], False),
        ([allow("sqs:SendMessage", arn)], True),
        ([allow("SQS:send*", arn[:-1] + "?")], True),
        ([allow("sqs:SendMessage", arn.replace("tokens", "TOKENS"))], False),
        ([allow("sqs:SendMessage", arn + "-other"), allow("sqs:ReceiveMessage", arn)], False),
        ([allow("*"), deny("sqs:*", arn)], False),
        ([allow("*"), deny("sqs:*", arn + "-other")], True),
        ([{"Effect": "Allow", "NotAction": "iam:*", "NotResource": arn}], False),
        ([{"Effect": "Allow", "NotAction": "iam:*", "NotResource": arn + "-other"}], True),
        ([allow("sqs:SendMessage", **unknowable), deny("*", **unknowable)], True),
    ]
    for statements, expected in cases:
        role(*statements)
        assert is_allowed(sqs.send_message, QueueUrl=queue, MessageBody="x") == expected, statements


def test_managed_policies_and_a_queues_own_policy_grant_too(lab, role, queue):
    iam, sqs = lab.client("iam"), client_as(lab, role(), "sqs")
    assert not is_allowed(sqs.receive_message, QueueUrl=queue)
    for_triggers = "arn:aws:iam::aws:policy/service-role/AWSLambdaSQSQueueExecutionRole"
    iam.attach_role_policy(RoleName=lab.name("role"), PolicyArn=for_triggers)
    assert is_allowed(sqs.receive_message, QueueUrl=queue)
    assert not is_allowed(sqs.purge_queue, QueueUrl=queue)
    own = iam.create_policy(PolicyName=lab.name("own"), PolicyDocument=policy(allow("sqs:Purge*")))
    iam.attach_role_policy(RoleName=lab.name("role"), PolicyArn=own["Policy"]["Arn"])
    assert is_allowed(sqs.purge_queue, QueueUrl=queue)
    assert not is_allowed(sqs.send_message, QueueUrl=queue, MessageBody="x")
    admits = policy(allow("sqs:SendMessage", Principal={"AWS": role()}))
    lab.client("sqs").set_queue_attributes(QueueUrl=queue, Attributes={"Policy": admits})
    assert is_allowed(sqs.send_message, QueueUrl=queue, MessageBody="x")


def test_each_service_is_asked_for_its_own_action_and_resource(lab, role):
    name, here = lab.name("it"), "us-east-1:000000000000"
    lab.client("s3").create_bucket(Bucket=name)
    secret = lab.client("secretsmanager").create_secret(Name=name, SecretString="x")["ARN"]
    topic = lab.client("sns").create_topic(Name=name)["TopicArn"]
    lab.client("ssm").put_parameter(Name=f"/{name}/p", Value="x", Type="String")
    lab.client("dynamodb").create_table(
        TableName=name,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    put = {"TransactItems": [{"Put": {"TableName": name, "Item": {"id": {"S": "1"}}}}]}
    calls = [
        ("s3:PutObject", f"arn:aws:s3:::{name}/a/b", "put_object", {"Bucket": name, "Key": "a/b"}),
        ("s3:ListBucket", f"arn:aws:s3:::{name}", "list_objects_v2", {"Bucket": name}),
        ("secretsmanager:GetSecretValue", secret, "get_secret_value", {"SecretId": name}),
        ("sns:Publish", topic, "publish", {"TopicArn": topic, "Message": "x"}),
        (
            "ssm:GetParameter",
            f"arn:aws:ssm:{here}:parameter/{name}/p",
            "get_parameter",
            {"Name": f"/{name}/p"},
        ),
        ("dynamodb:PutItem", f"arn:aws:dynamodb:{here}:table/{name}", "transact_write_items", put),
    ]
    for action, resource, operation, arguments in calls:
        call = getattr(client_as(lab, role(), action.partition(":")[0]), operation)
        role(allow(action, resource + "x"))
        with pytest.raises(ClientError, match=f"perform: {action} on resource: {resource} because"):
            call(**arguments)
        role(allow(action, resource))
        call(**arguments)


def test_a_function_and_its_trigger_run_under_its_role(lab, role, queue):
    lab.handlers["sender"] = (
        "import boto3\ndef handler(event, _):\n    boto3.client('sqs').send_message(**event)"
    )
    functions, name = lab.client("lambda"), lab.name("sender")
    functions.create_function(
        FunctionName=name,
        Runtime="python3.15",
        Handler="index.handler",
        Code={"ZipFile": lab.zip("sender")},
        Role=role(allow("sqs:ReceiveMessage")),
    )
    event = json.dumps({"QueueUrl": queue, "MessageBody": "{}"})
    error = json.load(functions.invoke(FunctionName=name, Payload=event)["Payload"])["errorMessage"]
    assert f"{lab.name('role')}/{name} is not authorized to perform: sqs:SendMessage" in error
    with pytest.raises(ClientError, match="permissions to call DeleteMessage on SQS"):
        functions.create_event_source_mapping(
            FunctionName=name, EventSourceArn=QUEUES + lab.name("tokens")
        )
    role(allow("sqs:SendMessage"))
    assert "FunctionError" not in functions.invoke(FunctionName=name, Payload=event)


def test_a_state_fails_under_its_services_error_name(lab, role):
    execution = start(lab, role(), task("lambda:invoke", {"FunctionName": "other"})).wait()
    assert execution.error == "Lambda.AWSLambdaException"
    assert "lambda:InvokeFunction on resource: arn:aws:lambda:" in execution.cause


def test_sync_needs_its_rule_and_to_pass_the_tasks_role_but_not_to_poll(lab, role):
    api, parameters = ecs_job(lab, "pass")
    container = {"name": "main", "image": "python"}
    lab.client("ecs").register_task_definition(
        family=lab.name("job"), containerDefinitions=[container], taskRoleArn=lab.role
    )
    state = task(f"{api}.sync", parameters)
    run_task = allow("ecs:RunTask", f"arn:aws:ecs:*:task-definition/{lab.name('job')}:*")
    with pytest.raises(ClientError, match="not authorized to create managed-rule"):
        start(lab, role(run_task), state)
    rule = allow(RULE_ACTIONS, "arn:aws:events:*:rule/StepFunctionsGetEventsForECSTaskRule")
    denied = start(lab, role(run_task, rule), state).wait()
    assert denied.error == "ECS.AccessDeniedException"
    assert f"iam:PassRole on resource: {lab.role}" in denied.cause
    role(run_task, rule, allow("iam:PassRole", lab.role))
    assert start(lab, role(), state).wait().status == "SUCCEEDED"


def test_a_role_that_cannot_see_its_glue_job_never_hears_of_the_end(lab, role):
    api, parameters = glue_job(lab, "pass")
    state = task(f"{api}.sync", parameters, TimeoutSeconds=1)
    assert start(lab, role(allow("glue:StartJobRun")), state).wait().error == "States.Timeout"


def test_a_role_that_was_never_created_may_do_anything(lab, role, queue):
    assert is_allowed(client_as(lab, lab.role, "sqs").purge_queue, QueueUrl=queue)


def test_a_job_runs_under_its_own_role(lab, role, queue):
    api, parameters = glue_job(
        lab, f"import boto3\nboto3.client('sqs').purge_queue(QueueUrl='{queue}')"
    )
    script = {"Name": "pythonshell", "ScriptLocation": f"s3://{lab.name('scripts')}/job.py"}
    lab.client("glue").create_job(Name=lab.name("job"), Role=role(), Command=script)
    execution = start(lab, lab.role, task(f"{api}.sync", parameters))
    lab.skip(until=execution)
    assert "not authorized to perform: sqs:PurgeQueue" in execution.cause
