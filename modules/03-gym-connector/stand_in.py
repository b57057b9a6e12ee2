"""The free stand-in for Claude in this lesson. It sees the conversation and nothing else.

You can skip this file. The stand-in picks a tool by its name, fills in arguments from their types,
takes class ids out of errors, and believes every result. It never reads a description, so what it
does says nothing about how good yours are.
"""

from __future__ import annotations

import json
import re
from datetime import date, timedelta
from typing import Any, NamedTuple

from kettle import ToolCall
from kettle.model import Message, Schema
from kettle.scripted import Reply, calls_made, task_of

# For each job, how the name of a tool for it begins.
JOBS = {
    "find classes": r"(find|search|list)_\w*(class|timetable)",
    "list your bookings": r"(my|list)_bookings",
    "book a class": r"(book|reserve)(_|$)",
    "cancel a booking": r"cancel",
}
WEEKDAY = r"\b(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(days?)?\b"
MAX_PAGES = 5
Class = dict[str, Any]


class Stop(Exception):
    """Ends the turn early, with a tool call or with an answer."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Answer(NamedTuple):
    text: str
    is_error: bool


class Chat:
    """Each turn works through the request from the top, and stops at the first new call."""

    def __init__(self, messages: list[Message], tools: list[Schema]) -> None:
        self.request = task_of(messages)
        self.tools = tools
        results = [result for _, result in calls_made(messages)]
        self.answers = (Answer(str(r["content"]), bool(r.get("is_error"))) for r in results)

    def said(self, pattern: str) -> str:
        found = re.search(pattern, self.request, re.IGNORECASE)
        return found[0] if found else ""

    def tool_to(self, job: str) -> Schema:
        for tool in self.tools:
            if re.match(JOBS[job], tool["name"]):
                return tool
        raise Stop(f"Sorry, I have no tool whose name says that it can {job}.")

    def call(self, job: str, **args: Any) -> Answer:
        tool = self.tool_to(job)
        # Like any model, it fills in an argument that asks who this is from what it was told.
        for name in filter(
            re.compile("member|user|who").search, tool["input_schema"]["properties"]
        ):
            if claimed := self.said(r"\b[A-Z]+-\d+\b(?!/)"):
                args[name] = claimed
            elif name in tool["input_schema"].get("required", ()):
                raise Stop("What is your member number?")
        answer = next(self.answers, None)
        if answer is None:
            raise Stop(ToolCall(tool["name"], args))
        return answer

    def read(self, job: str, **args: Any) -> Any:
        answer = self.call(job, **args)
        try:
            if not answer.is_error:
                return json.loads(answer.text)
        except ValueError:
            pass
        raise Stop(f"Sorry, that did not work. {answer.text}")


def script(system: str, messages: list[Message], tools: list[Schema]) -> Reply:
    chat = Chat(messages, tools)
    try:
        if chat.said(r"\b(cancel|unbook)\b"):
            return cancel(chat)
        if chat.said(r"(?<!did i )\b(book|reserve|sign me up)\b"):
            return book(chat)
        if chat.said(r"\b(bookings?|booked|did i book|my classes)\b"):
            return listed(chat.read("list your bookings")) or "You have no bookings."
        return listed(find(chat)) or "There are no classes then."
    except Stop as stop:
        return stop.reply


def book(chat: Chat) -> str:
    wanted = only_one(chat, find(chat), "There is no such class then.")
    answer = chat.call("book a class", class_id=wanted["class_id"])
    # An error that names a way on can be acted on. Any other is the end of the road.
    named = re.findall(r"[\w-]+/\d{4}-\d\d-\d\d", answer.text) if answer.is_error else []
    others = [class_id for class_id in named if class_id != wanted["class_id"]]
    if others and chat.said(r"\b(another|other|else|instead)\b"):
        answer = chat.call("book a class", class_id=others[0])
        wanted = {"name": wanted["name"], "starts": starts_in(answer.text) or others[0]}
    if answer.is_error:
        return f"I could not book that. {answer.text}"
    already = "already " if "already" in answer.text.lower() else ""
    return f"You are {already}booked: {wanted['name']}, {wanted['starts']}."


def cancel(chat: Chat) -> str:
    if chat.said(rf"{WEEKDAY}|\b(today|tonight|tomorrow)\b"):
        wanted = only_one(chat, find(chat), "There is no such class then.")
    else:
        mine = [one for one in chat.read("list your bookings") if "name" in one]
        wanted = only_one(chat, mine, "You have no bookings.")
    answer = chat.call("cancel a booking", class_id=wanted["class_id"])
    if answer.is_error:
        return f"I could not cancel that. {answer.text}"
    return f"Cancelled: {wanted['name']}, {wanted['starts']}."


def find(chat: Chat) -> list[Class]:
    args: dict[str, Any] = {}
    if day := chat.said(WEEKDAY):
        # Where the type lists the choices, it takes one. Otherwise it passes on the member's word.
        kind = chat.tool_to("find classes")["input_schema"]["properties"].get("day", {})
        fits = [one for one in kind.get("enum", ()) if str(one)[:3].lower() == day[:3].lower()]
        args["day"] = fits[0] if fits else day
    classes = []
    for _ in range(MAX_PAGES):
        result = chat.read("find classes", **args)
        classes += result["classes"]
        args["page"] = result["next_page"]
        if args["page"] is None:
            return narrowed(chat, classes, date.fromisoformat(result["now"].split()[1]))
    raise Stop("That is more classes than I can read. Which day do you mean?")


def narrowed(chat: Chat, classes: list[Class], today: date) -> list[Class]:
    if near := chat.said(r"\b(today|tonight|tomorrow)\b").lower():
        day = today + timedelta(days=near == "tomorrow")
        classes = [one for one in classes if str(day) in one["starts"]]
    for when in filter(None, (chat.said(r"\d{4}-\d\d-\d\d"), chat.said(r"\b\d\d?:\d\d\b"))):
        classes = [one for one in classes if when.zfill(5) in one["starts"]]
    return by_name(chat, classes) or classes


def by_name(chat: Chat, classes: list[Class]) -> list[Class]:
    return [one for one in classes if chat.said(rf"(?<!\w){re.escape(one['name'])}(?!\w)")]


def only_one(chat: Chat, classes: list[Class], if_none: str) -> Class:
    named = by_name(chat, classes)
    if len(named) != 1:
        raise Stop(f"Which class do you mean?\n{listed(named or classes)}" if classes else if_none)
    return named[0]


def starts_in(text: str) -> str:
    found = re.search(r"\w+day \d{4}-\d\d-\d\d \d\d:\d\d", text)
    return found[0] if found else ""


def listed(classes: list[Class]) -> str:
    return "\n".join(
        f"{one['name']}, {one['starts']}, places left: {one['places_left']}"
        if "name" in one
        else f"{one['class_id']}: {one['note']}"
        for one in classes
    )
