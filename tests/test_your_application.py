"""The examples of docs/your-application.md, each run as it stands on the page."""

import json
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest

from kettle import ToolCall, verify
from kettle.scripted import latest_results, task_of

from support import ROOT, python, records, user_settings

pytest.importorskip("fastapi")
PAGE = (ROOT / "docs/your-application.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"<!-- write (\S+) -->\n```python\n(.*?)```", PAGE, re.S))
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="hands the server an open socket")


def refunds_what_is_named(system, messages, tools):
    if results := latest_results(messages):
        return " ".join(json.dumps(result["content"]) for result in results)
    amounts = map(int, re.findall(r"\d+", task_of(messages)))
    return [ToolCall("refund", {"order_id": "A-1", "amount": amount}) for amount in amounts]


@pytest.fixture
def folder(tmp_path, api):
    api.script = refunds_what_is_named
    for name, code in FILES.items():
        (tmp_path / name).write_text(code)
    return tmp_path


def refunds(folder):
    file = folder / "runs/refunds.txt"
    return file.read_text().splitlines() if file.exists() else []


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        fd, settings = listener.fileno(), user_settings(PYTHONPATH=str(ROOT))
        command = [sys.executable, "-m", "uvicorn", "chat:app", "--fd", str(fd)]
        with subprocess.Popen(command, cwd=folder, env=settings, pass_fds=[fd]) as server:
            try:
                yield listener.getsockname()[1]
            finally:
                server.terminate()


def send(port, chat, text):
    client = HTTPConnection("127.0.0.1", port, timeout=60)
    body = json.dumps({"text": text})
    client.request("POST", f"/chats/{chat}", body, {"Content-Type": "application/json"})
    return client


def say(port, chat, text):
    return json.load(send(port, chat, text).getresponse())["answer"]


@posix_only
def test_the_chats_limits_last_over_requests_at_once_and_over_a_restart(folder, api):
    with serving(folder) as port, ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda _: say(port, "ana", "Refund 20."), range(3)))
    assert sum("Refunded." in answer for answer in answers) == 1
    with serving(folder) as port:
        assert "limit of calls" in say(port, "ana", "Refund 21.")
        assert len(api.requests[-1]["messages"]) == 15
        assert "Refunded." in say(port, "ben", "Refund 22.")
    assert refunds(folder) == ["'A-1' 20", "'A-1' 22"]


@posix_only
def test_a_client_that_disconnects_causes_no_further_write(folder, api):
    asked, gone = threading.Event(), threading.Event()

    def slow(*request):
        asked.set()
        gone.wait(60)
        return refunds_what_is_named(*request)

    api.script = slow
    with serving(folder) as port:
        client = send(port, "ana", "Refund 20.")
        assert asked.wait(60)
        client.close()
        # The server has seen the client leave by the time that it has served a later request.
        assert send(port, "x" * 101, "").getresponse().status == 422
        time.sleep(0.1)
        gone.set()
        assert "Refunded." in say(port, "ana", "Refund 21.")
    ends = records(folder / "runs/audit.jsonl", "run_end")
    assert [end["status"] for end in ends] == ["stopped", "done"] and refunds(folder) == [
        "'A-1' 21"
    ]
    assert records(folder / "runs/audit.jsonl", "run_start")[1]["after"] == ends[0]["run"]


@pytest.mark.parametrize("example", ["with_pydantic_ai.py", "with_tool_runner.py"])
def test_another_frameworks_loop_is_held_to_the_policy(folder, api, example):
    api.takes_tool_choice = True
    assert len([line for line in FILES[example].splitlines() if line]) <= 10
    quiet = {"PYDANTIC_AI_NO_BANNER": "1", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
    done = python(example, cwd=folder, PYTHONPATH=str(ROOT), **quiet)
    assert done.returncode == 0, done.stderr
    assert "limit of calls" in done.stdout and refunds(folder) == ["'A-1' 20"]
    log = folder / "runs/audit.jsonl"
    decisions = sorted(record["decision"] for record in records(log, "tool_call"))
    assert decisions == ["allow", "deny", "deny"] and verify(log) == (True, None)
