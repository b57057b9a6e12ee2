"""Make a reply harmless, and post it to Slack. You need only the function `harmless`."""

from __future__ import annotations

import html
import re
import ssl
from http.client import HTTPException
from typing import Any, Callable

from kettle import InputError
from kettle.errors import import_extra
from kettle.lab.console import notice
from kettle.masking import keep_secret
from kettle.parts.workqueue import Later

from listening import Message

# This pattern finds the @ of @channel, @here and @everyone, in small or capital letters.
WHOLE_ROOM = re.compile(r"@(?=channel|here|everyone)", re.IGNORECASE)


def harmless(reply: str) -> str:
    """Slack reads <!channel> as "alert everybody", and <https://a.example|words> as a link."""
    # TODO 5: Return the reply in a form that Slack only shows, and never acts on, whatever the
    # model wrote. Ordinary text must still read the same. Slack shows "&amp;" as "&",
    # "&lt;" as "<" and "&gt;" as ">". It knows no other such codes.
    # What you return must not hold @channel, @here or @everyone either.
    return reply  # it is only text


# You can skip the rest of this file. It sends a reply to the real Slack.

Post = Callable[[Message, str], None]
# These errors would stop any reply: Slack is in trouble for a while, or the app's token is bad.
STOPS_EVERY_REPLY = {"ratelimited", "rate_limited", "internal_error", "fatal_error"}
STOPS_EVERY_REPLY |= {"service_unavailable", "request_timeout", "team_added_to_org"}
STOPS_EVERY_REPLY |= {"invalid_auth", "not_authed", "account_inactive", "missing_scope"}
STOPS_EVERY_REPLY |= {"token_revoked", "token_expired", "not_allowed_token_type"}
# Only after one of these is a reply dropped, because its thread can never take it.
NEVER_PASSES = {"channel_not_found", "is_archived", "cannot_reply_to_message", "msg_too_long"}


def slack_poster(token: str, api_url: str = "") -> Post:
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InputError("Set SLACK_BOT_TOKEN to the app's bot token, which begins with xoxb-.")
    keep_secret(token)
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
        except (OSError, HTTPException) as error:
            raise Later(f"Replies wait: {_why_unreachable(error)}") from None
        except sdk.errors.SlackApiError as error:
            _wait_or_drop(message, error.response)

    return post


def _why_unreachable(error: Exception) -> str:
    if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
        return (
            "this Python does not trust Slack's certificate. On a Mac, run Install "
            "Certificates.command in Python's folder. Behind a company's proxy, set SSL_CERT_FILE."
        )
    return "Slack cannot be reached."


def _wait_or_drop(message: Message, response: Any) -> None:
    status, cause = response.status_code, response.get("error")
    if status == 200 and cause in NEVER_PASSES:
        notice(f"Slack refused a reply in {message.channel}, so it is dropped: {cause}")
        return
    asked = {name.lower(): str(value) for name, value in response.headers.items()}
    wait = float(asked["retry-after"]) if asked.get("retry-after", "").isdecimal() else 0
    if status != 200 or cause in STOPS_EVERY_REPLY:
        said = cause if status == 200 else status
        raise Later(f"Replies wait: Slack answered {said}.", wait=wait)
    why = f"A reply in {message.channel} waits: Slack answered {cause}."
    raise Later(why, step_aside=True, wait=wait)
