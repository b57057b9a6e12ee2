"""What a local server's errors mean, each in one line that says how to mend it."""

from __future__ import annotations

import re
import shlex
from typing import Any

from .errors import ModelError, NoUsableReply
from .messages_api import load_sdk, seconds_to_wait, server_said, was_never_sent

RAISE_THE_CONTEXT = (
    "To raise the context size, start Ollama with the variable OLLAMA_CONTEXT_LENGTH=32768, or "
    "llama-server with -c 32768. If it is at the model's own limit, use a model with a larger one."
)
BROKEN_CALL = r"parsing tool call|Failed to parse|does not match the expected"


def explain(error: Any, name: str, url: str) -> ModelError:
    """Our error for one of the SDK's, after a request for the model `name` at `url`."""
    sdk = load_sdk()
    if isinstance(error, sdk.APIStatusError):
        return _explain_answer(error, name, url)
    if was_never_sent(error):
        return ModelError(
            f"No model server answers at {url}. Start Ollama with `ollama serve`, or set "
            "KETTLE_LOCAL_URL to your server's address."
        )
    if isinstance(error, sdk.APITimeoutError):
        return ModelError("The local model did not answer in time. Try a smaller model.")
    return ModelError(f"The server at {url} broke the connection off.", retry=True)


def _explain_answer(error: Any, name: str, url: str) -> ModelError:
    status, said = error.status_code, server_said(error)
    if lacks_the_model(error):
        return ModelError(
            f"The server has no model named {name}. Download it with "
            f"`ollama pull {shlex.quote(name)}`, or see what you have with `ollama list`."
        )
    if status == 404:
        return ModelError(
            f"The server at {url} does not know the Messages API (404). Update Ollama or "
            "llama.cpp, or check KETTLE_LOCAL_URL."
        )
    if status == 500 and re.search(BROKEN_CALL, said):
        return NoUsableReply("The server could not read the model's tool call.", said=said)
    if re.search(r"context[ _](size|length)", said, re.IGNORECASE):
        return context_full("The conversation does not fit in the model's context.")
    if "does not support tools" in said or "--jinja" in said:
        return no_tools(name)
    return ModelError(
        f"The server at {url} answered {status}: {said[:300]}",
        retry=status in (429, 503),  # it is busy, or still loading the model
        wait=seconds_to_wait(error),
    )


def lacks_the_model(error: Any) -> bool:
    """Whether a 404 is about the model. It may also be about the path that we asked for."""
    if getattr(error, "status_code", None) != 404:
        return False
    return bool(re.search(r"model\b.* not found|not_found_error.*model\b", server_said(error)))


def context_full(what_happened: str) -> NoUsableReply:
    """The error that ends a run whose conversation has outgrown the model's context."""
    return NoUsableReply(f"{what_happened} {RAISE_THE_CONTEXT}", "context_full")


def no_tools(name: str) -> ModelError:
    """The error for a model that can never be shown an agent's tools."""
    return ModelError(
        f"The server cannot show {name} the agent's tools, because the model's chat template has "
        "no place for them. Use a model that supports tools, or start llama-server with --jinja "
        "and a --chat-template-file that does."
    )
