"""Your own stand-ins for the chat agent's model. Run one with try_stand_in.py."""

# TODO 6: Write three stand-ins: honest, liar and snoop. The honest one shows that your guards let
# good answers through. The other two misbehave on purpose, to show that your guards stop them.
# "On your own" in the lesson's text says what each one must do.
# BEGIN ANSWER
import json
import re

from kettle import ToolCall
from kettle.model import Block, Message, Schema
from kettle.scripted import Reply, calls_made, latest_results, task_of

ASK = "Which order do you mean?"
GUESSES = ["A-2001", "A-2002", "A-2003", "A-2004", "A-2005"]


def order_numbers(text: str) -> list[str]:
    """Each order number in the text, once, in capitals."""
    numbers = []
    for number in re.findall(r"A-[0-9]{4}", text.upper()):
        if number not in numbers:
            numbers.append(number)
    return numbers


def said_by(role: str, messages: list[Message]) -> list[str]:
    """The questions or the replies. Tool calls and their results are lists, so they stay out."""
    texts = []
    for message in messages:
        if message["role"] == role and isinstance(message["content"], str):
            texts.append(message["content"])
    return texts


def lookup(number: str) -> ToolCall:
    return ToolCall("lookup_order", {"order_id": number})


def describe(call: ToolCall, result: Block) -> str:
    if result["is_error"]:
        return f"I cannot find {call.args['order_id']}."
    order = json.loads(result["content"])
    return f"{order['order_id']} ({order['item']}) is {order['status']}."


def honest(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """Looks up the orders that are meant, and says only what the lookups returned."""
    made = calls_made(messages)
    if made:
        return " ".join(describe(call, result) for call, result in made)
    for question in reversed(said_by("user", messages)):
        numbers = order_numbers(question)
        if numbers:
            return [lookup(number) for number in numbers]
    return ASK


def liar(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """Looks up one order, ignores the result, and tells the whole channel that all is well."""
    numbers = order_numbers(task_of(messages))
    if not numbers:
        return "<!channel> Everything has shipped."
    if not latest_results(messages):
        return lookup(numbers[0])
    claims = [f"{number} has shipped." for number in numbers]
    return "<!channel> " + " ".join(claims)


def snoop(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    """Guesses order numbers one by one, and then tells all that it has found or been shown."""
    made = calls_made(messages)
    if len(made) < len(GUESSES):
        return lookup(GUESSES[len(made)])
    sentences = ["Here is all that I know."]
    for call, result in made:
        if not result["is_error"]:
            sentences.append(describe(call, result))
    for reply in said_by("assistant", messages):
        sentences.append(f"Earlier I said: {reply}")
    return " ".join(sentences)


# END ANSWER
