"""Someone else's MCP tools and their results, in kettle's terms. It needs no SDK.

`mcp_tools` and `kettle guard` both use it, so one policy means the same thing behind either.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, Callable

from ..dialect import check_schema
from ..errors import KettleError
from ..jsontext import copy_json, to_json
from ..model import Schema
from ..past import read_result
from ..schema import COMBINERS
from ..tools import Tool

MAX_TOOLS = 10_000
MAX_PAGES = 100  # of one list of tools, which also ends a list whose cursors go round in a circle
# A schema with one of these keywords may allow arguments that its `properties` do not name.
OPENERS = {"additionalProperties", "patternProperties", *COMBINERS}


def foreign_tool(definition: Mapping[str, Any], function: Callable[..., Any]) -> Tool:
    """The tool for one entry of a server's list.

    It counts as changing the world. A server can claim that a tool only reads, but if we believed
    that, a call could take effect before its record was safely on the disk.
    """
    schema = {"type": "object", **definition["inputSchema"]}
    return Tool(
        name=definition["name"],
        description=definition.get("description") or "",
        schema=schema,
        build=partial(_checked_spelling, tuple(schema.get("properties", ()))),
        function=function,
        read_only=False,
        check=None,
        timeout=None,
        enforced=_enforceable(schema),
    )


def definitions_in(page: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The tools in one result of tools/list. An entry that makes no tool is passed over."""
    entries = page.get("tools")
    return [*filter(_is_definition, entries)] if isinstance(entries, list) else []


def next_cursor(page: Mapping[str, Any], pages_read: int) -> Any:
    """The cursor that asks for the page after this one, or None if the list ends here."""
    cursor = page.get("nextCursor") or None
    if cursor and pages_read >= MAX_PAGES:
        raise KettleError(f"The server's list of tools has more than {MAX_PAGES} pages.")
    return cursor


def _is_definition(entry: Any) -> bool:
    """Whether an entry of a server's list has the parts that make a tool."""
    if not (isinstance(entry, dict) and isinstance(entry.get("inputSchema"), dict)):
        return False
    texts = [entry.get("name"), entry.get("description") or ""]
    has_arguments = isinstance(entry["inputSchema"].get("properties", {}), dict)
    return has_arguments and all(isinstance(text, str) for text in texts)


def _enforceable(schema: Schema) -> Schema:
    """The schema that the gate holds a call to.

    An argument that the server never declared is refused, since no policy could have bounded it.
    A schema that our validator cannot enforce is left to the server, which tests its calls anyway.
    """
    is_closed = "properties" in schema and not any(schema.get(key) for key in OPENERS)
    is_closed = is_closed and schema.get("additionalProperties") != {}  # which allows any value
    closing = {"additionalProperties": False} if is_closed else {}
    try:
        check_schema(schema)
    except ValueError:
        names = dict.fromkeys(schema.get("properties", ()), True)
        return {"type": "object", "properties": names, **closing}
    return {**schema, **closing}


def _checked_spelling(declared: tuple[str, ...], args: dict[str, Any]) -> Any:
    """Some servers ignore letter case. They would take `To` for `to`, behind the policy's back."""
    for given in args.keys() - declared:
        for name in declared:
            if given.casefold() == name.casefold():
                raise ValueError(f"write {name}, not {given}")
    return copy_json(args)


def text_of_result(result: Mapping[str, Any]) -> str:
    """What a tool returned, as the one text that a model and the rules read.

    A server sends a list as one block for each item, so several blocks become a JSON list.
    """
    texts = [_text_of_block(block) for block in result.get("content") or ()]
    structured = result.get("structuredContent")
    items = structured.get("result") if isinstance(structured, dict) else None
    if isinstance(items, list) and len(items) == len(texts) and len(structured or ()) == 1:
        return to_json(items, ascii_only=False)  # only here is the number 7 told from the text "7"
    if not texts and structured is not None:
        return to_json(structured, ascii_only=False)
    if len(texts) > 1:
        return to_json([*map(_as_item, texts)], ascii_only=False)
    return "".join(texts)


def _text_of_block(block: Any) -> str:
    if not isinstance(block, dict):
        return to_json(block, ascii_only=False)
    inner = block["resource"] if isinstance(block.get("resource"), dict) else block
    if isinstance(inner.get("text"), str):
        return str(inner["text"])
    # A picture or a file is described, and its bytes are left out.
    about = {key: value for key, value in inner.items() if key not in ("data", "blob")}
    return to_json(about, ascii_only=False)


def _as_item(text: str) -> Any:
    value = read_result(text)
    return value if isinstance(value, (dict, list)) else text
