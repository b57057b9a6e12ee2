"""Does what Claude Desktop does, without a model: starts the connector and calls it over MCP.

You can skip this file. It is a very small MCP host. It starts the connector read-only, and passes
on any flags, such as --member M-102.
"""

from __future__ import annotations

import asyncio
import sys
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import lab
from kettle.parts.mcp_server import first_cause, require_sdk
from kettle.parts.text import visible

CALLS: list[tuple[str, dict[str, Any]]] = [
    ("find_classes", {"day": "tue", "name": "yoga"}),
    ("find_classes", {"day": "Tuesday"}),
    ("book_class", {"class_id": "any"}),
    ("list_members", {}),
]


async def visit() -> int:
    from mcp import Client, MCPError, StdioServerParameters
    from mcp.types import TextContent

    words = [str(Path(__file__).with_name("connector.py")), "serve", "--read-only", *sys.argv[1:]]
    try:
        async with Client(StdioServerParameters(command=sys.executable, args=words)) as client:
            print("tools:", ", ".join(tool.name for tool in (await client.list_tools()).tools))
            for name, args in CALLS:
                result = await client.call_tool(name, args)
                text = " ".join(
                    part.text for part in result.content if isinstance(part, TextContent)
                )
                print(visible(f"{name} -> {'error: ' if result.is_error else ''}{text}"))
    except Exception as error:
        if not isinstance(first_cause(error), MCPError):
            raise
        print("The connector stopped. The line above says why.", file=sys.stderr)
        return 1
    return 0


def main() -> int:
    require_sdk()
    return asyncio.run(visit())


if __name__ == "__main__":
    lab.run_main(main)
