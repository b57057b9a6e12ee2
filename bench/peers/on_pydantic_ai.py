"""One event loop, with an async model and tool. Stating the usage spares it an estimate."""

import job  # isort: split

import asyncio

from pydantic_ai import Agent, messages, models, usage
from pydantic_ai.models.function import FunctionModel

models.ALLOW_MODEL_REQUESTS = False


async def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return job.lookup_order(order_id)


async def script(history, info):
    if call_id := job.next_call_id():
        part = messages.ToolCallPart("lookup_order", job.ARGS, call_id)
    else:
        part = messages.TextPart(job.answer_from(history[-1].parts[0].content["status"]))
    tokens = usage.RequestUsage(input_tokens=100, output_tokens=20)
    return messages.ModelResponse(parts=[part], usage=tokens)


async def main():
    agent = Agent(
        FunctionModel(script), name="support", instructions=job.SYSTEM, tools=[lookup_order]
    )
    limits = usage.UsageLimits(request_limit=job.STEPS + 1)
    for _ in job.rounds():
        assert (await agent.run(job.TASK, usage_limits=limits)).output == job.ANSWER


asyncio.run(main())
