"""Ollama and llama.cpp on loopback, with the faults that the real servers were seen to have."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

from fake_api import Raw, Server, blocks_from, reply, text


def tokens(value):
    return len(json.dumps(value)) // 4


class FakeLocal:
    """Answers from `queue`, and then from `script`. `kind` is "ollama", "llama.cpp" or "other"."""

    def __init__(self, kind="ollama"):
        self.kind, self.context, self.template_has_tools = kind, 4096, True
        self.stays_loaded = True  # OLLAMA_KEEP_ALIVE=0 unloads a model after each reply
        self.queue, self.script, self.seconds_per_call = [], lambda *_: "Hello.", 0
        self.requests, self.headers, self.shown = [], [], []  # `shown` is what the model saw
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.local = self
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.server.shutdown()
        self.server.server_close()

    def route(self, path, request):
        if path == "/v1/messages":
            return self.answer(request)
        if self.kind == "ollama" and path == "/api/ps":
            loaded = [{"name": "smol:latest", "context_length": self.context}]
            return ok({"models": loaded if self.stays_loaded else []})
        if self.kind == "ollama" and path.startswith("/v1/models/"):
            return self.unknown_model(unquote(path.removeprefix("/v1/models/"))) or ok({})
        if self.kind == "llama.cpp" and path == "/props":
            return ok({"chat_template": "..."})
        if self.kind == "llama.cpp" and path == "/v1/messages/count_tokens":
            return ok({"input_tokens": self.count(request, request["messages"])})
        return Raw(404, '{"error":{"message":"File Not Found","type":"not_found_error"}}')

    def unknown_model(self, name):
        if self.kind == "ollama" and name != "smol":
            error = {"type": "not_found_error", "message": f"model '{name}' not found"}
            return Raw(404, json.dumps({"error": error}))
        return None

    def count(self, request, messages):
        tools = request.get("tools", []) if self.template_has_tools else []
        return tokens([request.get("system", ""), tools, messages])

    def answer(self, request):
        self.requests.append(request)
        if refusal := self.unknown_model(request["model"]):
            return refusal
        messages = request["messages"]
        if self.kind == "llama.cpp" and self.count(request, messages) > self.context:
            return Raw(400, '{"error":{"code":400,"type":"exceed_context_size_error"}}')
        while len(messages) > 1 and self.count(request, messages) > self.context:
            messages = messages[1:]
        self.shown.append(messages)
        time.sleep(self.seconds_per_call)
        answer = self.next_reply(request)
        if isinstance(answer, Raw):
            return answer
        usage = {"input_tokens": min(self.count(request, messages), self.context)}
        return ok({"model": "smol", "usage": {**usage, "output_tokens": 10}, **answer})

    def next_reply(self, request):
        if request["max_tokens"] == 1:
            return reply(text("I"), stop="max_tokens")
        if self.queue:
            return self.queue.pop(0)
        return reply(*blocks_from(self.script, request, f"call_{len(self.requests)}"))


def ok(value):
    return Raw(200, json.dumps(value))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        local = self.server.local
        local.headers.append(dict(self.headers))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = local.route(self.path, json.loads(body or "{}"))
        self.send_response(answer.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(answer.body)}
        for name, value in {**headers, **dict(answer.headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer.body.encode())

    do_GET = do_POST

    def log_message(self, *args):
        pass
