"""A bare graph of two nodes, without a checkpointer or a chat-model wrapper."""

import job  # isort: split

import json
import operator
from typing import Annotated, TypedDict

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import END, StateGraph

lookup = tool(job.lookup_order)


class State(TypedDict):
    messages: Annotated[list, operator.add]


def model(state):
    if call_id := job.next_call_id():
        call = {"id": call_id, "name": "lookup_order", "args": job.ARGS}
        return {"messages": [AIMessage("", tool_calls=[call])]}
    return {"messages": [AIMessage(job.answer_from(state["messages"][-1].content))]}


def tools(state):
    (call,) = state["messages"][-1].tool_calls
    result = json.dumps(lookup.invoke(call["args"]))
    return {"messages": [ToolMessage(result, tool_call_id=call["id"])]}


graph = StateGraph(State).add_node(model).add_node(tools).add_edge("tools", "model")
graph.add_conditional_edges("model", lambda s: "tools" if s["messages"][-1].tool_calls else END)
agent = graph.set_entry_point("model").compile()
for _ in job.rounds():
    start = {"messages": [SystemMessage(job.SYSTEM), HumanMessage(job.TASK)]}
    end = agent.invoke(start, {"recursion_limit": 2 * job.STEPS + 5})
    assert end["messages"][-1].content == job.ANSWER
