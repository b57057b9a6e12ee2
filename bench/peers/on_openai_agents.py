"""One event loop, an async tool and a bare Model, so that nothing is copied or hops threads."""

import job  # isort: split

import asyncio
import json

import agents
from openai.types import responses


@agents.function_tool
async def lookup_order(order_id: str) -> dict:
    """Look up an order."""
    return job.lookup_order(order_id)


class Script(agents.Model):
    stream_response = None

    async def get_response(self, system_instructions, input, *more, **options):
        if call_id := job.next_call_id():
            call = {"call_id": call_id, "name": "lookup_order", "arguments": json.dumps(job.ARGS)}
            item = responses.ResponseFunctionToolCall(type="function_call", **call)
        else:
            answer = job.answer_from(input[-1]["output"])
            text = responses.ResponseOutputText(type="output_text", text=answer, annotations=[])
            head = {"id": "msg", "type": "message", "role": "assistant", "status": "completed"}
            item = responses.ResponseOutputMessage(content=[text], **head)
        return agents.ModelResponse(output=[item], usage=agents.Usage(), response_id=None)


async def main():
    agent = agents.Agent("support", instructions=job.SYSTEM, model=Script(), tools=[lookup_order])
    options = {"max_turns": job.STEPS + 1, "run_config": agents.RunConfig(tracing_disabled=True)}
    for _ in job.rounds():
        assert (await agents.Runner.run(agent, job.TASK, **options)).final_output == job.ANSWER


asyncio.run(main())
