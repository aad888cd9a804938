"""Runs state machines, given a clock and a world that answers Tasks. It needs no LocalStack.

Read `scheduler`, `visit` and `interpreter` first. `simulation` is the shortest way to use it.
"""
