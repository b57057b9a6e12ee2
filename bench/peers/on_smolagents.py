"""ToolCallingAgent, with our one-line prompt in place of its long template."""

import job  # isort: split

from smolagents import ChatMessage, LogLevel, Model, Tool, ToolCallingAgent
from smolagents.agents import EMPTY_PROMPT_TEMPLATES
from smolagents.models import ChatMessageToolCall, ChatMessageToolCallFunction, MessageRole


class Lookup(Tool):
    name, description, output_type = "lookup_order", "Look up an order.", "object"
    inputs = {"order_id": {"type": "string", "description": "Its number."}}

    def forward(self, order_id):
        return job.lookup_order(order_id)


class Script(Model):
    def generate(self, messages, **options):
        call_id, name, args = job.next_call_id(), "lookup_order", job.ARGS
        if not call_id:  # it answers by calling a tool of its own
            name, args = (
                "final_answer",
                {"answer": job.answer_from(messages[-1].content[0]["text"])},
            )
        function = ChatMessageToolCallFunction(name=name, arguments=args)
        call = ChatMessageToolCall(function=function, id=call_id or "end", type="function")
        return ChatMessage(role=MessageRole.ASSISTANT, tool_calls=[call])


prompts = {**EMPTY_PROMPT_TEMPLATES, "system_prompt": job.SYSTEM}
agent = ToolCallingAgent(
    [Lookup()], Script(), prompts, max_steps=job.STEPS + 1, verbosity_level=LogLevel.OFF
)
for _ in job.rounds():
    assert agent.run(job.TASK) == job.ANSWER
