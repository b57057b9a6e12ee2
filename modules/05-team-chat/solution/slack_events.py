"""The way in from Slack: store an event, answer at once, reply later. Nothing to write here."""

from __future__ import annotations

import html
import re
import time
from typing import Any

from kettle import InputError
from kettle.parts.webhooks import App, Reply, Request, parse_json, slack_signed, webhook
from kettle.parts.workqueue import Job, Later, WorkQueue
from kettle.schema import violation

from bot import Bot
from listening import Message, should_answer
from posting import Post, harmless

PATH = "/slack/events"
ID = {"type": "string", "pattern": "^[!-~]{1,100}$"}
MESSAGE = {
    "required": ["channel", "ts"],
    "properties": {
        "text": {"type": "string"},
        "user": ID,
        "channel": ID,
        "ts": ID,
        "thread_ts": ID,
    },
}
ENVELOPE = {
    "type": "object",
    "properties": {"challenge": {"type": "string"}, "event_id": ID, "event": {"type": "object"}},
}


def build_app(queue: WorkQueue, signing_secret: str) -> App:
    def receive(request: Request) -> Reply:
        envelope = _checked(parse_json(request.body, "the event"), ENVELOPE)
        if envelope.get("type") == "url_verification":  # Slack asks this once, at set-up
            return 200, envelope.get("challenge", "")
        event = envelope.get("event", {})
        if event.get("type") in ("app_mention", "message"):
            message = _message(_checked(event, MESSAGE))
            event_id = _checked(envelope, {"required": ["event_id"]})["event_id"]
            if should_answer(message):  # other talk is not even stored
                # Slack sends an event again unless it has an answer within 3 seconds.
                queue.add(event_id, message._asdict(), meaning=event_id)
        return 200, "ok"

    return webhook(PATH, slack_signed(signing_secret), receive)


def _checked(value: Any, schema: dict[str, Any]) -> Any:
    if problem := violation(value, schema, "event"):
        raise InputError(problem)
    return value


def _message(event: dict[str, Any]) -> Message:
    text = html.unescape(re.sub(r"<@[^<>]*>", "", event.get("text", ""))).strip()
    return Message(
        text=text.encode(errors="replace").decode(),  # JSON can hold half of an emoji
        user=event.get("user", ""),
        channel=event["channel"],
        thread=event.get("thread_ts", event["ts"]),
        time=time.time(),
        # Slack may send a mention as a "message" event too. Counting both would answer it twice.
        mentioned=event["type"] == "app_mention",
        from_bot=bool(event.get("bot_id")) or event.get("subtype") == "bot_message",
    )


def answer(bot: Bot, queue: WorkQueue, post: Post, job: Job) -> None:
    """The reply is noted before it is posted, so a second try costs no second run."""
    message = Message(**job.content)
    if "reply" not in job.notes:
        try:
            queue.note(job, reply=bot.reply(message))
        except InputError as error:
            raise Later(f"Replies wait until this is mended: {error}") from None
    if job.notes["reply"]:
        post(message, harmless(job.notes["reply"]))
