"""The chat agent from Slack's signed event to the reply that slack_sdk posts, both on loopback"""

from __future__ import annotations

import json
import time
from functools import partial
from pathlib import Path
from typing import Any

from kettle.parts.hosting import Host, hosted
from kettle.parts.webhooks import App, Reply, Request, slack_signature, webhook

from .measure import ROOT, seconds, show
from .serving import Server, wait_until

SCRIPT = ROOT / "modules/05-team-chat/solution/chat.py"
SECRET, TOKEN = "a-signing-secret", "xoxb-fake"


class FakeSlack:
    """Takes chat.postMessage. It gives the answers in `trouble` first."""

    def __init__(self) -> None:
        self.posts: list[dict[str, Any]] = []
        self.trouble: list[Reply] = []
        self.app: App = webhook("/chat.postMessage", self._has_token, self._receive)

    def _has_token(self, request: Request) -> bool:
        return request.header("Authorization") == f"Bearer {TOKEN}".encode()

    def _receive(self, request: Request) -> Reply:
        if self.trouble:
            return self.trouble.pop(0)
        self.posts.append(json.loads(request.body))
        return 200, '{"ok": true}'


def chat_server(slack: Host, workdir: Path, *flags: object) -> Server:
    secrets = {"SLACK_SIGNING_SECRET": SECRET, "SLACK_BOT_TOKEN": TOKEN}
    no_proxy = dict.fromkeys(("https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"), "")
    return Server(SCRIPT, workdir, *flags, SLACK_API_URL=slack.url("/"), **secrets, **no_proxy)


def mention(number: int, user: str, text: str, **more: object) -> dict[str, Any]:
    event = {"type": "app_mention", "user": user, "text": f"<@U0BOT> {text}", "channel": "C1"}
    event = {**event, "ts": f"1800000000.{number:06}"}
    return {"type": "event_callback", "event_id": f"Ev{number}", "event": {**event, **more}}


def send(host: Host, envelope: object) -> Reply:
    body, sent = json.dumps(envelope).encode(), str(int(time.time()))
    signature = slack_signature(SECRET, sent, body)
    headers = {"X-Slack-Request-Timestamp": sent, "X-Slack-Signature": signature}
    return host.post("/slack/events", body, headers)


def trial(folder: Path, people: int) -> tuple[float, float]:
    """Each person asks about each of two orders. The time in all, and the slowest answer."""
    folder.mkdir()
    names = "".join(f"Person {n},U{n}\n" for n in range(people))
    orders = "".join(f"B-{n:05},Person {n // 2},Desk,shipped,\n" for n in range(2 * people))
    (folder / "people.csv").write_text(f"name,slack_id\n{names}")
    (folder / "orders.csv").write_text(f"order_id,name,item,status,eta\n{orders}")
    events = [mention(n, f"U{n // 2}", f"Where is B-{n:05}?") for n in range(2 * people)]
    slack = FakeSlack()
    with hosted(slack.app) as api, chat_server(api, folder / "work", "--data", folder) as server:
        start = time.perf_counter()
        slowest = max(seconds(partial(send, server.host, event)) for event in events)
        wait_until(lambda: len(slack.posts) == len(events))
        taken = time.perf_counter() - start
    replies = [f"B-{n:05} (Desk): shipped." for n in range(2 * people)]
    assert [post["text"] for post in slack.posts] == replies
    return taken, slowest


def run(scratch: Path) -> None:
    times = {}
    for people in (3, 300, 900):
        times[people], slowest = trial(scratch / str(people), people)
        each = f"{times[people] / (2 * people) * 1000:.1f} ms each"
        show(f"{people:,} people, {2 * people:,} orders and questions", each)
    for small, large in ((3, 300), (300, 900)):
        ratio, goal = times[large] / times[small], 1.25 * large / small
        show(f"  time at {large // small}x the size", f"{ratio:.1f}x", f"{goal:g}x", ratio <= goal)
    show("  slowest answer to an event", f"{slowest * 1000:.0f} ms", "3 s", slowest < 3)
