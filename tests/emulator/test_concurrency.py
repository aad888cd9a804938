import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sfnlab
from sfnlab.emulator.install import ensure_installed

ADD_WHILE_LISTING = """
import sfnlab.emulator.plugins.gateway.startup
import sfnlab.emulator.plugins.gateway.concurrency
from localstack.services.stepfunctions.backend.store import sfn_stores

executions = sfn_stores["000000000000"]["us-east-1"].executions
executions.update(a=1, b=2)
for value in executions.values():
    executions[value] = value
print(len(executions))
"""


def test_one_of_many_conditional_writers_wins(lab):
    dynamodb, table = lab.client("dynamodb"), {"TableName": lab.name("table")}
    dynamodb.create_table(
        **table,
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    key = {"id": {"S": "a"}}
    dynamodb.put_item(**table, Item=key | {"slow_to_copy": {"L": [{"N": "1"}] * 20_000}})

    def wins(number):
        try:
            return dynamodb.update_item(
                **table,
                Key=key,
                UpdateExpression="SET winner = :me",
                ConditionExpression="attribute_not_exists(winner)",
                ExpressionAttributeValues={":me": {"N": str(number)}},
            )
        except dynamodb.exceptions.ConditionalCheckFailedException:
            return None

    with ThreadPoolExecutor(8) as pool:
        assert len(list(filter(None, pool.map(wins, range(8))))) == 1


def test_a_store_can_grow_while_it_is_listed(tmp_path):
    """From outside, the window is too short to hit on purpose."""
    settings = {"OVERRIDE_IN_DOCKER": "0", "FILESYSTEM_ROOT": tmp_path, "HOME": tmp_path}
    printed = subprocess.check_output(
        [ensure_installed().localstack_python, "-c", ADD_WHILE_LISTING],
        env=settings | {"PYTHONPATH": Path(sfnlab.__file__).parents[1]},
    )
    assert printed == b"4\n"
