"""Small definitions and histories, written the way AWS writes them."""

from datetime import UTC, datetime, timedelta

TOKEN = "AQB4AAAAKgAAAAMAAAAA" + "q7+Zk/3xT9" * 68 + "=="
PASS_TOKEN = {"QueueUrl": "orders", "MessageBody": {"token.$": "$$.Task.Token"}}
NOON = datetime(2026, 1, 5, 12, tzinfo=UTC)


def task(api, **fields):
    return {"Type": "Task", "Resource": f"arn:aws:states:::{api}", **fields}


def callback(**fields):
    return task("sqs:sendMessage.waitForTaskToken", **{"Parameters": PASS_TOKEN, **fields})


def choice(variable, then, otherwise):
    rule = {"Variable": variable, "StringEquals": "yes", "Next": then}
    return {"Type": "Choice", "Choices": [rule], "Default": otherwise}


def chain(**states):
    """Each state leads to the one after it, unless it says otherwise."""
    names = list(states)
    linked = {}
    for name, following in zip(names, [*names[1:], None], strict=True):
        state = states[name]
        settled = state["Type"] in ("Choice", "Succeed", "Fail") or {"Next", "End"} & set(state)
        link = {} if settled else {"Next": following} if following else {"End": True}
        linked[name] = state | link
    return {"StartAt": names[0], "States": linked}


def parallel(*branches, **fields):
    return {"Type": "Parallel", "Branches": list(branches), **fields}


class History(list):
    """Each event follows the last one added, unless `after` names another."""

    def __init__(self, start=NOON):
        self.now = start
        self.add("ExecutionStarted", input="{}")

    def add(self, kind, seconds=0.0, after=None, **details):
        self.now += timedelta(seconds=seconds)
        # AWS points the second event at 0, like the first.
        previous = after or (len(self) if len(self) > 1 else 0)
        event = {"id": len(self) + 1, "previousEventId": previous, "type": kind}
        self.append(event | {"timestamp": self.now, "someEventDetails": details})
        return len(self)

    def state(self, kind, name, seconds=0.0):
        self.add(f"{kind}StateEntered", name=name)
        self.add(f"{kind}StateExited", seconds, name=name)

    def call(self, api="lambda:invoke"):
        service, _, action = api.rpartition(":")
        parameters = f'{{"token": "{TOKEN}"}}'
        self.add("TaskScheduled", resourceType=service, resource=action, parameters=parameters)
        return self.add("TaskStarted")

    def task(self, name, api="lambda:invoke", output="{}"):
        self.add("TaskStateEntered", name=name)
        self.call(api)
        self.add("TaskSucceeded", 0.1, output=output)
        self.add("TaskStateExited", name=name)

    def pause(self, name, after=None):
        self.add("TaskStateEntered", after=after, name=name)
        self.call("sqs:sendMessage.waitForTaskToken")
        return self.add("TaskSubmitted", 1)

    def resume(self, name, seconds=0.0, after=None):
        self.add("TaskSucceeded", seconds, after, output="{}")
        return self.add("TaskStateExited", name=name)

    def poll(self, times):
        for _ in range(times):
            self.state("Wait", "Sleep", 5)
            self.task("Ask", output='{"status": "PENDING"}')
            self.state("Choice", "Done?")

    def end(self, kind="Succeeded", **details):
        self.add(f"Execution{kind}", **details)
        return self
