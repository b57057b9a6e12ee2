"""Bills a request as Anthropic documents it for prompt caching. It shares no code with kettle.

A prompt is its tools, then its system prompt, then its messages' blocks. A mark stores the prompt
up to its block, if that is long enough. A later request reads the longest stored start that ends at
one of its own marks, or at most 20 blocks before one.
"""

import hashlib
import json

LOOK_BACK = 20
TOOL_PROMPT_TOKENS = 354  # Sonnet 5's published figure
BYTES_PER_TOKEN = 3


class PromptCache:
    def __init__(self, fewest_tokens=1024):
        self.fewest_tokens, self.stored = fewest_tokens, set()

    def usage(self, request):
        blocks = list(blocks_of(request))
        marks = [number for number, block in enumerate(blocks) if "cache_control" in block]
        marks += [len(blocks) - 1] if "cache_control" in request else []
        assert len(marks) <= 4, "too many cache marks"
        starts = list(starts_of(blocks, TOOL_PROMPT_TOKENS if request.get("tools") else 0))
        seen = [start for mark in marks for start in starts[max(mark - LOOK_BACK, 0) : mark + 1]]
        read = max((tokens for key, tokens in seen if key in self.stored), default=0)
        kept = [starts[mark] for mark in marks if starts[mark][1] >= self.fewest_tokens]
        self.stored.update(key for key, _ in kept)
        written = max((tokens - read for _, tokens in kept), default=0)
        return {
            "input_tokens": starts[-1][1] - read - written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }


def blocks_of(request):
    yield from request.get("tools", [])
    for content in [request.get("system", []), *(m["content"] for m in request["messages"])]:
        yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def starts_of(blocks, tokens):
    """For each block: a key for the prompt up to its end, and the tokens in that."""
    so_far = hashlib.sha256()
    for block in blocks:
        text = json.dumps({name: block[name] for name in block if name != "cache_control"})
        so_far.update(text.encode())
        tokens += len(text) // BYTES_PER_TOKEN
        yield so_far.hexdigest(), tokens
