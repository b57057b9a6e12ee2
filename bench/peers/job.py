"""The job that every contender does: `on_NAME.py TICKETS STEPS` prints microseconds a ticket.

A scripted model asks STEPS times for an order, checks that the result reached it, and answers.
Each peer is set up in the fastest way that we found, with its tracing and logging off.
"""

import os
import sys
import time

os.environ.update(
    ANTHROPIC_OPEN_TELEMETRY="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_OFFLINE="1",
    LANGCHAIN_TRACING_V2="false",
    LANGSMITH_TRACING="false",
    OPENAI_AGENTS_DISABLE_TRACING="1",
    PYDANTIC_AI_NO_BANNER="1",
    PYDANTIC_AI_NO_VERSION_CHECK="1",
)

TICKETS, STEPS = map(int, sys.argv[1:3])
SYSTEM = "You are the Kettle & Co. support agent."
TASK, ANSWER = "Where is my order A-1001?", "Order A-1001 has shipped."
ARGS = {"order_id": "A-1001"}
lookups = []


def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    lookups.append(order_id)
    return {"order_id": order_id, "status": "shipped", "carrier": "DHL", "eta": "2027-01-08"}


def next_call_id():
    """An id while the model should still ask for the order, and then None."""
    return f"call_{len(lookups)}" if len(lookups) < STEPS else None


def answer_from(result):
    assert "shipped" in result
    return ANSWER


def rounds():
    """Yields once for each ticket, the first tenth as a warm-up, and then prints the time."""
    for count in (TICKETS // 10, TICKETS):
        start = time.perf_counter()
        for _ in range(count):
            lookups.clear()
            yield
            assert len(lookups) == STEPS
    print((time.perf_counter() - start) / TICKETS * 1e6)
