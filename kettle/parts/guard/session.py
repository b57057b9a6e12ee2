"""One session of the guard, from the server's start to its end. It is one `Run`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from ...audit import AuditLog
from ...errors import KettleError, RecordError
from ...policy import Policy, scope_set
from ...run import Run
from ...stopping import Ending
from ..logs import LOG
from ..server_secrets import keep_secrets_in, settings_in
from .asking import Questions
from .catalog import Catalog, Offered
from .deciding import Decider
from .pipes import HOST, SERVER, Arrival, ServerProcess, listen
from .relay import Relay
from .wire import Message, as_line

SECONDS_TO_FINISH = 5  # for the calls that are under way when the host hangs up
SECONDS_ASLEEP = 0.5  # at most, while no line comes
HOST_HUNG_UP = Ending("done", "The host hung up.")
SERVER_STOPPED = Ending("error", "The server has stopped.")


def guard(
    command: Sequence[str],
    policy: Policy,
    workdir: Path,
    *,
    name: str,
    advice: str,
    scopes: Collection[str] = (),
) -> Ending:
    """Stand between standard input and output and the server, until one of the two hangs up.

    `advice` is a sentence on how to answer a request. A model that must wait passes it on.
    """
    keep_secrets_in([*os.environ.items(), *settings_in(command)])
    offered = Offered(policy, scope_set(scopes))
    task = f"An MCP session with {Path(command[0]).name}"  # its arguments may hold a secret
    audit = AuditLog(workdir / LOG)
    # The guard calls no model, so its log must not suggest that a budget limits the assistant.
    run = Run(offered, policy, audit=audit, scopes=scopes, name=name, task=task, budget_usd=0)
    with ExitStack() as stack:
        inbox: SimpleQueue[Arrival] = SimpleQueue()
        server = ServerProcess(command, inbox)
        stack.callback(server.stop)
        stack.enter_context(run)
        questions = stack.enter_context(closing(Questions(workdir, command, run)))
        catalog = stack.enter_context(closing(Catalog(workdir, offered, questions, run)))
        run.gate.approver = questions.take_answer
        send = {HOST: _send_to_host, SERVER: lambda message: server.send(as_line(message))}
        relay = Relay(Decider(run.gate, catalog, questions, advice), send)
        listen(HOST, os.dup(sys.stdin.fileno()), inbox)
        run.ending = _relay_to_the_end(relay, inbox)
        return run.ending


def _relay_to_the_end(relay: Relay, inbox: SimpleQueue[Arrival]) -> Ending:
    try:
        ending = _relay_lines(relay, inbox)
    except BaseException as error:
        why = str(error) if isinstance(error, KettleError) else "The guard was stopped."
        with suppress(RecordError):  # the first error is the one that tells the cause
            relay.end(why)
        raise
    relay.end(ending.text)
    return ending


def _relay_lines(relay: Relay, inbox: SimpleQueue[Arrival]) -> Ending:
    while (arrival := _next_arrival(inbox)).line != b"":
        relay.take_line(*arrival)
    if arrival.sender == SERVER:
        return SERVER_STOPPED
    deadline = time.monotonic() + SECONDS_TO_FINISH
    with suppress(Empty):
        while relay.owes_the_host_an_answer() and (left := deadline - time.monotonic()) > 0:
            if (arrival := inbox.get(timeout=left)).line == b"":
                return SERVER_STOPPED
            relay.take_line(*arrival)
    return HOST_HUNG_UP


def _next_arrival(inbox: SimpleQueue[Arrival]) -> Arrival:
    """Wait in short spells, since Python handles a signal only while the main thread is awake.

    A signal does not wake it if another thread gets it, or if it comes just as the wait begins.
    """
    while True:
        with suppress(Empty):
            return inbox.get(timeout=SECONDS_ASLEEP)


def _send_to_host(message: Message) -> None:
    """If the host has gone, the end of our input will tell us."""
    unsent = memoryview(as_line(message, mask=True))
    with suppress(OSError):
        while unsent:
            unsent = unsent[os.write(sys.stdout.fileno(), unsent) :]
