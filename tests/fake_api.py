"""A Messages API on loopback. It holds requests to the real service's rules, written out afresh
here so that a mistake in kettle's own history check cannot hide itself."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

from kettle import ToolCall

KEY = "sk-ant-fake-0123456789abcdef"


class Raw(NamedTuple):
    """An HTTP answer given as it is. With no status, the server never answers."""

    status: object
    body: str = '{"type": "error", "error": {"type": "api_error", "message": "No."}}'
    headers: tuple = ()


def text(words):
    return {"type": "text", "text": words}


def tool_use(name, args, call_id="toolu_1"):
    return {"type": "tool_use", "id": call_id, "name": name, "input": args}


def reply(*content, stop=None, **fields):
    stop = stop or ("tool_use" if any(b["type"] == "tool_use" for b in content) else "end_turn")
    return {"content": list(content), "stop_reason": stop, **fields}


def blocks_from(script, request, call_id):
    """What a lesson's stand-in says to this request, as a server would send it."""
    said = script(request.get("system", ""), request["messages"], request.get("tools", []))
    return [
        tool_use(part.name, part.args, f"{call_id}_{number}")
        if isinstance(part, ToolCall)
        else text(part)
        for number, part in enumerate(said if isinstance(said, list) else [said])
    ]


class FakeApi:
    """Answers from `queue`, and when that is empty from `script`, a lesson's stand-in."""

    def __init__(self):
        self.queue, self.script = [], None
        self.requests, self.headers, self.rejections = [], [], []
        self.signed, self.threads = {}, {}
        # The real service accepts both of these, but kettle's own loop must send neither.
        self.takes_made_up_turns = self.takes_tool_choice = False
        self.cache = None  # a PromptCache, if the bills should follow the rules of caching
        self.seconds_per_call = self.calls_now = self.most_calls_at_once = 0
        self.one_at_a_time = threading.Lock()
        self.closing = threading.Event()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.api = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()
        assert not self.rejections

    def answer(self, request, headers):
        with self.one_at_a_time:
            self.calls_now += 1
            self.most_calls_at_once = max(self.most_calls_at_once, self.calls_now)
        self.closing.wait(self.seconds_per_call)
        with self.one_at_a_time:
            self.calls_now -= 1
            return self.answer_now(request, headers)

    def answer_now(self, request, headers):
        # The SDK's tool runner sends only the new messages, and names the reply that they follow.
        if previous := request.get("thread", {}).get("previous_message_id"):
            before = self.threads[previous]
            request = {**before, **request, "messages": before["messages"] + request["messages"]}
        self.requests.append(request)
        self.headers.append(headers)
        if headers.get("Authorization") != f"Bearer {KEY}":
            return Raw(401)
        try:
            check_request(request, self)
        except AssertionError as error:
            self.rejections.append(str(error))
            return Raw(400, json.dumps({"type": "error", "error": {"message": str(error)}}))
        answer = self.queue.pop(0) if self.queue else self.play(request)
        return answer if isinstance(answer, Raw) else Raw(200, self.finish(answer, request))

    def play(self, request):
        blocks = blocks_from(self.script, request, f"toolu_{len(self.requests)}")
        return reply({"type": "thinking", "thinking": ""}, *blocks)

    def finish(self, answer, request):
        for block in answer["content"]:
            if block["type"] == "thinking":
                block["signature"] = signature(request, request["messages"])
        kept = [b for b in answer["content"] if b["type"] != "text" or b["text"].strip()]
        self.signed.setdefault(signature(request, request["messages"]), []).append(kept)
        usage = {"input_tokens": len(json.dumps(request)) // 3, "output_tokens": 50}
        if self.cache:
            usage.update(self.cache.usage(request))
        name, turn = f"msg_{len(self.requests)}", {"role": "assistant", "content": kept}
        self.threads[name] = {**request, "messages": [*request["messages"], turn]}
        head = {"id": name, "type": "message", "role": "assistant", "model": request["model"]}
        return json.dumps({**head, "usage": usage, **answer})


def signature(request, earlier):
    system = request.get("system")
    bound = [
        system[0]["text"] if isinstance(system, list) else system,
        request.get("tools"),
        earlier,
    ]
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def check_request(request, api):
    assert not {"temperature", "top_p", "top_k", "thinking"} & set(request)
    if "tool_choice" in request:
        assert api.takes_tool_choice and request["tool_choice"] == {"type": "auto"}, "tool choice"
    assert 0 < request["max_tokens"] <= 16_000
    for tool in request.get("tools", []):
        assert re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool["name"]), "tool name"
        assert tool["input_schema"]["type"] == "object", "input schema"
    seen, open_calls = set(), []
    for index, message in enumerate(request["messages"]):
        content = message["content"]
        blocks = [text(content)] if isinstance(content, str) else content
        assert blocks, "empty message"
        assert all(b["text"].strip() for b in blocks if b["type"] == "text"), "blank text"
        results = [b for b in blocks if b["type"] == "tool_result"]
        assert sorted(b["tool_use_id"] for b in results) == sorted(open_calls), "calls and results"
        assert results == blocks[: len(results)], "results come first"
        assert all(b["content"] for b in results if b.get("is_error")), "empty error"
        open_calls = [b["id"] for b in blocks if b["type"] == "tool_use"]
        assert not seen & set(open_calls), "duplicate call id"
        seen.update(open_calls)
        if message["role"] == "assistant":
            given = api.signed.get(signature(request, request["messages"][:index]))
            # A program may make up a turn of its own, but not one with thinking in it.
            is_made_up = given is None and all(b["type"] != "thinking" for b in blocks)
            if not (is_made_up and api.takes_made_up_turns):
                assert blocks in (given or []), (
                    "an assistant turn, or what came before it, was changed"
                )
    paused = any(b["type"] == "server_tool_use" for b in blocks)
    assert message["role"] == "user" or paused, "prefill"


class Server(ThreadingHTTPServer):
    request_queue_size = 100  # with the usual 5, the sixth of eight callers may wait a second


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server.api
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answer = (
            api.answer(request, self.headers)
            if urlsplit(self.path).path == "/v1/messages"
            else Raw(404)
        )
        if answer.status is None:
            api.closing.wait(10)
            return
        body = answer.body.encode()
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in {**headers, **dict(answer.headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass
