"""The signs that a local server dropped a part of a request, or that its model fumbled a call."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .jsontext import to_json
from .messages import blocks_of, text_of
from .model import Message, Schema

# Tokenizers cut text at spaces and at ASCII punctuation, so each of these is at least one token.
WORD = re.compile(r"""[^\s!"#$%&()*+,\-./:;<=>?@\[\\\]^_`{|}~]+""")
TEMPLATE_TOKENS = 100  # what a chat template may wrap around one message
FILLER = {"type": "text", "text": "Hello there. "}

# How the common families of models mark a call.
CALL_MARKS = r"</?tool_call|\[TOOL_CALLS\]|<\|(python_tag|tool_call)|<function[=_]|<invoke "
CALL_AS_JSON = r"""["']name["']\s*:\s*["'][\w.-]+["']\s*,\s*["'](arguments|parameters|input)["']"""
LEADS_TO_ARGUMENTS = r"(?i:action|input|arg(ument)?s|param(eter)?s|json|with|constrain|message)"
CALLS_BY_NAME = (
    r"""["'](name|tool|tool_name|function|function_name)["']\s*:\s*["']NAME["']""",
    # lookup_order {"id": 7}, perhaps with words such as "Action Input" between the two
    rf"""\bNAME([^\w{{]|_|{LEADS_TO_ARGUMENTS}){{0,40}}\{{\s*["'}}]""",
    r"""\bNAME\([^)\n]{0,200}[\d"'=:{]""",  # lookup_order(A-7), but not lookup_order(order_id)
    r"(?m:^([\[` ]*NAME\(|Action: *NAME\b))",
    r"<NAME[ />]",
)


def fewest_tokens(system: str, messages: list[Message], tools: list[Schema]) -> int:
    """A number of tokens that the request cannot be under, whatever the model: its words."""
    texts = [system, *_texts_of_tools(tools), *_texts_of_messages(messages)]
    return sum(len(WORD.findall(text)) for text in texts)


def _texts_of_tools(tools: list[Schema]) -> Iterator[str]:
    """Only what every server passes on. Ollama leaves out most of a schema's other keywords."""
    for tool in tools:
        yield f"{tool['name']} {tool.get('description', '')}"
        for name, schema in tool["input_schema"].get("properties", {}).items():
            yield f"{name} {schema.get('description', '')}" if isinstance(schema, dict) else name


def _texts_of_messages(messages: list[Message]) -> Iterator[str]:
    """Not the model's thinking, or its words beside a call, because templates may omit those."""
    for message in messages:
        blocks = blocks_of(message)
        if not any(block["type"] == "tool_use" for block in blocks):
            yield from map(text_of, blocks)


def longest_droppable(messages: list[Message]) -> int:
    """The most tokens in one of the messages that Ollama may drop. It always keeps the last one.

    To Ollama, each tool result is a message of its own. A token is at least one byte.
    """
    *earlier, last = messages
    pieces = [*earlier, *blocks_of(last)[:-1]]
    return max((len(to_json(piece)) + TEMPLATE_TOKENS for piece in pieces), default=0)


def with_longer_start(messages: list[Message]) -> list[Message]:
    """The same conversation, with a few more words in its first message."""
    first, *rest = messages
    return [{**first, "content": [FILLER, *blocks_of(first)]}, *rest]


def is_call_as_text(text: str, tools: list[Schema]) -> bool:
    """Whether an answer holds a tool call that the server did not recognise as one."""
    name = "(" + "|".join(re.escape(tool["name"]) for tool in tools) + ")"
    forms = (CALL_MARKS, CALL_AS_JSON, *(form.replace("NAME", name) for form in CALLS_BY_NAME))
    return any(re.search(form, text) for form in forms)
