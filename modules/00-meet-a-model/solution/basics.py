"""Four small things that every program which uses a language model has to do."""

from __future__ import annotations

from typing import Any

from kettle import Model, Response, Usage


def ask(model: Model, system: str, question: str) -> Response:
    """Send one question to the model, and return its reply."""
    # TODO 1: Build a list that holds one message. A message is a dict with two keys: its "role"
    # is "user", and its "content" is the question. Then send the list with
    # model.complete(system, messages, []), and return what that call returns.
    # The empty list at the end says that we offer the model no tools.
    # BEGIN ANSWER
    message = {"role": "user", "content": question}
    messages = [message]
    return model.complete(system, messages, [])
    # END ANSWER


def converse(model: Model, system: str, questions: list[str]) -> list[Response]:
    """Ask several questions in one conversation, and return the reply to each of them."""
    # TODO 2: The model remembers nothing, so each request must hold the whole conversation so far.
    # Keep one list of messages. For each question, add a "user" message to the list and send the
    # list with model.complete. Then add the reply to the list too, as a message whose "role" is
    # "assistant" and whose "content" is response.content.
    # Collect the responses in a second list, and return that list at the end.
    # BEGIN ANSWER
    messages: list[dict[str, Any]] = []
    responses = []
    for question in questions:
        messages.append({"role": "user", "content": question})
        response = model.complete(system, messages, [])
        messages.append({"role": "assistant", "content": response.content})
        responses.append(response)
    return responses
    # END ANSWER


def cost_of(usages: list[Usage], input_price: float, output_price: float) -> float:
    """Work out what some requests cost in all, in dollars."""
    # TODO 3: The list holds one usage for each request. usage.input_tokens is how many tokens the
    # model read, and usage.output_tokens is how many it wrote. The two prices are in dollars for
    # a million tokens. Add up what all the requests cost, and return the total without rounding.
    # BEGIN ANSWER
    total = 0.0
    for usage in usages:
        reading = usage.input_tokens * input_price / 1_000_000
        writing = usage.output_tokens * output_price / 1_000_000
        total += reading + writing
    return total
    # END ANSWER


def wanted_tools(response: Response) -> list[tuple[str, Any]]:
    """Find out which tools a reply asks for, and with which arguments."""
    # TODO 4: response.content is a list of blocks, and each block is a dict. A block whose "type"
    # is "tool_use" is a tool call. Its "name" is the tool's name, and its "input" holds the
    # arguments. Return a list with one (name, arguments) pair for each tool call, in order.
    # Pass over every other kind of block. If the reply has no tool call, the list is empty.
    # BEGIN ANSWER
    wanted = []
    for block in response.content:
        if block["type"] == "tool_use":
            wanted.append((block["name"], block["input"]))
    return wanted
    # END ANSWER
