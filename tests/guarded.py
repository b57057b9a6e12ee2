"""A real `kettle guard` process, with the test playing both the host and the server.

The guard's server is a few lines that pass everything on to a socket of the test's. So a test sees
exactly what reaches each side, and chooses the order in which things happen.
"""

import json
import os
import socket
import subprocess
import sys
import threading
from itertools import count
from subprocess import PIPE

from support import ROOT, kettle, records, user_settings

GUARD = [os.environ.get("BARE_PYTHON", sys.executable), "-S", str(ROOT / "kettle"), "guard"]
BRIDGE = """
import os, socket, threading
test = socket.create_connection(("127.0.0.1", int(os.environ["TEST_PORT"])))
def to_the_test():
    while data := os.read(0, 65536):
        test.sendall(data)
    os._exit(0)
threading.Thread(target=to_the_test, daemon=True).start()
with open(1, "wb") as guard:
    while data := test.recv(65536):
        guard.write(data)
        guard.flush()
"""


def definition(name, *arguments, description="A tool."):
    schema = {"type": "object", "properties": {argument: {} for argument in arguments}}
    return {"name": name, "description": description, "inputSchema": schema}


def rule(action="allow", **more):
    return {"action": action, "reason": "For the test.", **more}


def text_of(response):
    return response["result"]["content"][0]["text"]


OFFICE = [definition("contacts"), definition("send", "to", "text"), definition("wipe")]
TO_ANA = {"send": rule(args={"to": {"const": "ana"}})}
FROM_CONTACTS = {"contacts": rule(), "send": rule(**{"from": {"to": ["contacts"]}})}


class Side:
    """The host's or the server's end of the wire."""

    def __init__(self, lines, outgoing):
        self.lines, self.outgoing, self.ids = lines, outgoing, count(1)

    def write(self, line):
        self.outgoing.write(line + b"\n")
        self.outgoing.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def request(self, method, **params):
        request_id = next(self.ids)
        self.send(id=request_id, method=method, params=params)
        return request_id

    def answer(self, request, text="ok", **more):
        self.send(id=request["id"], result={"content": [{"type": "text", "text": text}], **more})

    def read(self):
        return json.loads(self.lines.readline())

    def close(self):
        self.lines.close()
        self.outgoing.close()


class Guarded:
    def __init__(self, folder, rules, flags=(), server_words=(), **variables):
        self.workdir, self.errors = folder / "work", folder / "errors.txt"
        self.log, self.policy = self.workdir / "audit.jsonl", folder / "policy.json"
        self.policy.write_text(json.dumps({"tools": rules}))
        command = [*GUARD, "--policy", self.policy, "--workdir", self.workdir, *flags, "--"]
        command += [sys.executable, "-S", "-c", BRIDGE, *server_words]
        with socket.create_server(("127.0.0.1", 0)) as door, open(self.errors, "w") as log:
            door.settimeout(30)
            settings = user_settings(TEST_PORT=str(door.getsockname()[1]), **variables)
            self.process = subprocess.Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=log, env=settings, cwd=folder
            )
            with door.accept()[0] as bridge:
                bridge.settimeout(30)
                self.server = Side(bridge.makefile("rb"), bridge.makefile("wb"))
        self.host = Side(self.process.stdout, self.process.stdin)
        # A pipe has no time limit of its own, so this ends a wait for a line that never comes.
        self.backstop = threading.Timer(120, self.process.kill)
        self.backstop.start()

    def list_tools(self, tools=OFFICE):
        """The names that the host is shown when the server lists these tools."""
        self.host.request("tools/list")
        self.server.send(id=self.server.read()["id"], result={"tools": tools})
        return [tool["name"] for tool in self.host.read()["result"]["tools"]]

    def start_call(self, name, **arguments):
        return self.host.request("tools/call", name=name, arguments=arguments)

    def passes(self, name, result="ok", **arguments):
        """Make a call that must reach the server as it is, and whose result must come back."""
        self.start_call(name, **arguments)
        call = self.server.read()
        assert call["params"] == {"name": name, "arguments": arguments}
        self.server.answer(call, result)
        assert text_of(self.host.read()) == result

    def refusal(self, name, **arguments):
        """Make a call that must not reach the server, and give what the host is told."""
        self.start_call(name, **arguments)
        response = self.host.read()
        assert response["result"]["isError"] and self.server_got_nothing()
        return text_of(response)

    def server_got_nothing(self):
        """The guard keeps the order of messages, so a marker shows that nothing came before it."""
        self.host.send(method="notifications/marker")
        return self.server.read().get("method") == "notifications/marker"

    def host_got_nothing(self):
        self.server.send(method="notifications/marker")
        return self.host.read().get("method") == "notifications/marker"

    def answer_request(self, request_id, answer="approve"):
        done = kettle(answer, request_id, "--why", "I read it.", "--workdir", self.workdir)
        assert done.returncode == 0, done.stderr

    def events(self, event):
        return records(self.log, event)

    def hang_up(self):
        self.backstop.cancel()
        self.host.close()
        exit_code = self.process.wait(30)
        self.server.close()
        return exit_code


# Its words are the pages of its list of tools, as JSON. A cursor is the number of a page.
PAGED = """
import json, sys
for request in map(json.loads, sys.stdin):
    params, response = request.get("params") or {}, {"jsonrpc": "2.0", "id": request.get("id")}
    if request["method"] == "tools/list":
        response["result"] = json.loads(sys.argv[1 + int(params.get("cursor", 0))])
    elif request["method"] == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "paged", "version": "1"}}
        response["result"] = {"protocolVersion": params["protocolVersion"], **about}
    else:
        response["error"] = {"code": -32601, "message": "Not served."}
    if "id" in request:
        print(json.dumps(response), flush=True)
"""
TWO_PAGES = [{"tools": OFFICE[:1], "nextCursor": "1"}, {"tools": OFFICE[1:]}]
ENDLESS = {"tools": [], "nextCursor": "0"}


def paged_server(*pages):
    """The command of a server that does nothing but list these pages."""
    return [sys.executable, "-S", "-c", PAGED, *map(json.dumps, pages)]
