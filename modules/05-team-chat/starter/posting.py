"""The way out to Slack: a reply is made harmless, then posted in its thread."""

from __future__ import annotations

import html
import re
from http.client import HTTPException
from typing import Callable

from kettle import InputError
from kettle.errors import import_extra
from kettle.lab.console import notice
from kettle.parts.workqueue import Later

from listening import Message

Post = Callable[[Message, str], None]
WHOLE_ROOM = re.compile(r"@(?=channel|here|everyone)", re.IGNORECASE)
# With these a reply is kept: they pass, or they stop every reply until somebody mends the token.
WORTH_WAITING = {"ratelimited", "internal_error", "service_unavailable", "request_timeout"}
WORTH_WAITING |= {"invalid_auth", "token_revoked", "token_expired", "missing_scope"}


def harmless(reply: str) -> str:
    """Slack reads <!channel> as "alert everybody", and <https://a.example|words> as a link."""
    # TODO 5: Return the reply as plain text. Slack shows &amp; &lt; and &gt; as the characters
    # that they stand for, and knows no other such code: see html.escape. A bare @channel must
    # not stay either: WHOLE_ROOM finds its @.
    return reply  # it is only text


def slack_poster(token: str, api_url: str = "") -> Post:
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InputError("Set SLACK_BOT_TOKEN to the app's bot token, which begins with xoxb-.")
    sdk = import_extra("slack_sdk", "slack_sdk>=3.53,<4")
    # The queue does the retrying, because it outlasts a restart.
    client = sdk.WebClient(token, base_url=api_url or sdk.WebClient.BASE_URL, retry_handlers=[])

    def post(message: Message, text: str) -> None:
        try:
            client.chat_postMessage(
                channel=message.channel,
                thread_ts=message.thread,
                text=text,
                link_names=False,
                unfurl_links=False,  # or Slack would fetch any address that the model wrote
                unfurl_media=False,
            )
        except (OSError, HTTPException):
            raise Later("Replies wait: Slack cannot be reached.") from None
        except sdk.errors.SlackApiError as error:
            status, cause = error.response.status_code, error.response.get("error")
            if status != 200 or cause in WORTH_WAITING:
                said = cause if status == 200 else status
                raise Later(f"Replies wait: Slack answered {said}.") from None
            notice(f"Slack refused a reply in {message.channel}, so it is dropped: {cause}")

    return post
