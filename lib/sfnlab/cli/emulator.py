"""`sfnlab up`, `down`, `status`, `env`, `skip` and `setup`."""

import contextlib
import json
import shlex
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated

import typer

from sfnlab.emulator.errors import EmulatorError
lazy from sfnlab.emulator import instance
lazy from sfnlab.emulator.clock import Clock, seconds_in
lazy from sfnlab.emulator.connection import users_aws_variables
lazy from sfnlab.emulator.install import ensure_installed


@contextlib.contextmanager
def emulator_errors_as_messages() -> Iterator[None]:
    try:
        yield
    except EmulatorError as error:
        typer.echo(error, err=True)
        raise typer.Exit(1) from None


@emulator_errors_as_messages()
def setup() -> None:
    """Install LocalStack now, so that everything works offline from here on."""
    ensure_installed(repair=True)


@emulator_errors_as_messages()
def up() -> None:
    """Start LocalStack, unless it is running."""
    typer.echo(f"LocalStack is running at {instance.up().endpoint}")


@emulator_errors_as_messages()
def down() -> None:
    """Stop LocalStack and forget everything that was deployed on it."""
    typer.echo("LocalStack has stopped." if instance.down() else "LocalStack was not running.")


@emulator_errors_as_messages()
def status(as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Say whether LocalStack is running, and where."""
    connection = instance.find()
    if as_json:
        report = {
            "running": connection is not None,
            "endpoint": connection and connection.endpoint,
            "pid": connection and connection.pid,
            "log": str(instance.log_file()),
        }
        typer.echo(json.dumps(report))
    elif connection is None:
        typer.echo("LocalStack is not running. Start it with: sfnlab up")
    elif connection.pid is None:
        typer.echo(f"Lessons use your own LocalStack at {connection.endpoint}")
    else:
        typer.echo(f"LocalStack is running at {connection.endpoint}\nLog: {instance.log_file()}")


@emulator_errors_as_messages()
def env() -> None:
    """Point boto3 and the AWS CLI at LocalStack, starting it if need be: eval "$(sfnlab env)"."""
    with contextlib.redirect_stdout(sys.stderr):  # a first run shows its progress
        variables = instance.up().aws_environment()
    for name in sorted(set(users_aws_variables()) - set(variables)):
        typer.echo(f"unset {shlex.quote(name)}")
    for name, value in variables.items():
        typer.echo(f"export {name}={shlex.quote(value)}")


@emulator_errors_as_messages()
def skip(
    duration: Annotated[list[str], typer.Argument(help="A duration, such as 90s, 24h or 7d.")],
) -> None:
    """Let time pass on the LocalStack of `sfnlab up`, firing every timer on the way."""
    try:
        seconds = seconds_in(" ".join(duration))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    if (connection := instance.find()) is None:
        raise EmulatorError("LocalStack is not running. Start it with: sfnlab up")
    (clock := Clock(connection)).skip(seconds)
    typer.echo(f"It is now {datetime.fromtimestamp(clock.time(), UTC):%Y-%m-%d %H:%M:%S} UTC.")
