"""You can skip this file. It receives Slack's events, and stores each until it is answered."""

from __future__ import annotations

import html
import re
import time
from hashlib import sha256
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
            if should_answer(message):  # other talk is not even stored
                queue.add(_key_of(message, event["ts"]), message._asdict())
        return 200, "ok"

    return webhook(PATH, slack_signed(signing_secret), receive)


def _key_of(message: Message, sent: str) -> str:
    """One key for one wording of one message.

    Slack sends an event again unless it has an answer within 3 seconds. It also sends one under a
    new id whenever the message is edited, even if only a link's preview was added.
    """
    wording = sha256(" ".join(message.text.split()).encode()).hexdigest()[:16]
    return f"{message.channel} {sent} {wording}"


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
            _note_reply(bot, queue, job)
        except InputError as error:
            raise Later(f"Replies wait until this is mended: {error}") from None
    if job.notes["reply"]:
        post(message, harmless(job.notes["reply"]))


def _note_reply(bot: Bot, queue: WorkQueue, job: Job) -> None:
    """While the model's service is out the question waits, and all its tries share one cap."""
    message = Message(**job.content)
    if used_up := bot.unfinished.cap_is_used_up(job.key, bot.question_usd):
        raise used_up
    about = f"{message.user}'s question in {message.channel}"
    with bot.unfinished.attempt(job.key, about) as attempt:
        queue.note(job, reply=bot.reply(message, attempt))
        attempt.finish()
