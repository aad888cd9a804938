from itertools import pairwise


def events_of(execution):
    return [execution.history.event(n + 1) for n in range(execution.history.count)]


def links(execution):
    """Each event's type, and the id of the event that it points at."""
    return [(event["type"], event["previousEventId"]) for event in events_of(execution)]


def types(execution):
    return [kind for kind, _ in links(execution)]


def gaps(execution, kind):
    times = [event["timestamp"] for event in events_of(execution) if event["type"] == kind]
    return [round(later - earlier, 3) for earlier, later in pairwise(times)]
