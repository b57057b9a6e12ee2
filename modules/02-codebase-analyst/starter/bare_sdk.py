"""The same analyst on Anthropic's own package, with no policy, no log and no cap in dollars.

You can skip this file.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import InputError, ModelError, ToolError, ToolRegistry, lab
from kettle.claude import DEFAULT_MODEL
from kettle.errors import import_extra
from kettle.parts.text import PARAGRAPHS, visible

from file_tools import build_tools
from project import Project
from prompt import system_prompt


def answer(client: Any, tools: ToolRegistry, question: str) -> str:
    messages: list[dict[str, Any]] = [{"role": "user", "content": question}]
    calls_left = 15
    while True:
        response = client.messages.create(
            model=DEFAULT_MODEL,
            max_tokens=4000,
            system=system_prompt(),
            tools=tools.schemas(),
            messages=messages,
        )
        if response.stop_reason == "end_turn":
            return "".join(block.text for block in response.content if block.type == "text")
        calls = [block for block in response.content if block.type == "tool_use"]
        if response.stop_reason != "tool_use" or not calls:  # a cut-off call must not run
            raise ModelError(f"Stopped: {response.stop_reason}.")
        calls_left -= len(calls)
        if calls_left < 0:
            raise ModelError("Stopped: tool-call budget exhausted.")
        messages.append(response.to_param())  # every block, unchanged: thinking is signed
        messages.append({"role": "user", "content": [run_tool(tools, call) for call in calls]})


def run_tool(tools: ToolRegistry, call: Any) -> dict[str, Any]:
    lab.console.notice(f"> {call.name} {call.input}")
    result = {"type": "tool_result", "tool_use_id": call.id}
    try:
        return {**result, "content": tools.call(call.name, call.input)}
    except ToolError as error:
        return {**result, "content": str(error), "is_error": True}


def main() -> int:
    flags = lab.console.Parser(description=__doc__)
    flags.add_argument("root", nargs="?", type=Path, default=Path("."), metavar="ROOT")
    flags.add_argument("--question", required=True, metavar="TEXT")
    flags.add_argument("--live", required=True, action="store_true", help="this costs money")
    args = flags.parse_args()
    tools = build_tools(Project(args.root))
    anthropic = import_extra("anthropic", "anthropic>=2.25,<3", python=(3, 10))
    key = os.environ.get("ANTHROPIC_API_KEY", "").strip()
    if not key:  # left to itself, the SDK would look for a profile on the disk
        raise InputError("Set ANTHROPIC_API_KEY first.")
    try:
        client = anthropic.Anthropic(api_key=key, max_retries=0)
        print(visible(answer(client, tools, args.question), PARAGRAPHS))
    except anthropic.APIError as error:
        raise ModelError(f"The call failed: {type(error).__name__}.") from None
    return 0


if __name__ == "__main__":
    lab.run_main(main)
