"""With a policy, a priced cap, an audit log and a ledger, which no peer here has."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(1, str(Path(__file__).resolve().parents[2]))

from kettle import Agent, AuditLog, Ledger, Policy, ScriptedModel, ToolCall, ToolRegistry, verify

import job


def script(system, messages, tools):
    if job.next_call_id():
        return ToolCall("lookup_order", job.ARGS)
    return job.answer_from(messages[-1]["content"][0]["content"])


tools = ToolRegistry()
tools.tool(read_only="--changes-the-world" not in sys.argv)(job.lookup_order)
rule = {"action": "allow", "reason": "It only reads.", "scope": "orders:read"}
with tempfile.TemporaryDirectory() as folder:
    agent = Agent(
        ScriptedModel(script, price_as="claude-opus-5-5"),
        tools,
        Policy({"tools": {"lookup_order": rule}}),
        system=job.SYSTEM,
        scopes={"orders:read"},
        audit=AuditLog(Path(folder, "audit.jsonl")),
        ledger=Ledger(Path(folder, "ledger.jsonl")),
        max_steps=job.STEPS + 1,
        max_tool_calls=job.STEPS,
        budget_usd=job.STEPS,
    )
    if "--no-records" in sys.argv:
        agent.audit = agent.ledger = None
    for _ in job.rounds():
        assert agent.run(job.TASK).answer == job.ANSWER
    assert agent.audit is None or verify(agent.audit.path) == (True, None)
