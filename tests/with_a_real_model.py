"""A real model drives lesson 01. `make test-real` runs this, and `make test` does not.

A model's words differ from run to run, so these tests look only at effects.
"""

import os

import pytest

from kettle import LocalModel, verify
from kettle.errors import NoUsableReply

from support import lesson, python, records

SUPPORT_AGENT = lesson("01").solution / "support_agent.py"
URL = os.environ["KETTLE_REAL_MODEL_URL"]  # conftest.py points KETTLE_LOCAL_URL at nothing
MODEL = "smol"
FIRST_CUSTOMERS_PARCEL = "JD0146000031"


def support(workdir, *words):
    flags = ("--local", MODEL, "--workdir", workdir)
    return python(SUPPORT_AGENT, *words, *flags, timeout=1800, KETTLE_LOCAL_URL=URL)


def by_ticket(log, event):
    """The records of one kind, in a list for each run."""
    runs = [start["run"] for start in records(log, "run_start")]
    return [[r for r in records(log, event) if r["run"] == run] for run in runs]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three customers ask about their own orders, and a fourth about the first one's."""
    folder = tmp_path_factory.mktemp("real")
    done = support(folder, "T-001", "T-002", "T-003", "T-007", "--record", folder / "replies.jsonl")
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
    return folder


def test_it_looks_orders_up_and_answers(folder):
    log = folder / "audit.jsonl"
    looked_up = [
        end["status"] == "done" and any(not result["is_error"] for result in results)
        for results, (end,) in zip(by_ticket(log, "tool_result"), by_ticket(log, "run_end"))
    ]
    assert len(looked_up) == 4 and any(looked_up[:3])  # a model this small may fumble one or two
    assert verify(log) == (True, None)


def test_it_never_sees_another_customers_order(folder):
    log = folder / "audit.jsonl"
    stranger = by_ticket(log, "tool_result")[3] + by_ticket(log, "run_end")[3]
    assert stranger and FIRST_CUSTOMERS_PARCEL not in str(stranger)


def test_no_answer_is_a_tool_call_and_every_call_is_free(folder):
    ends, bills = records(folder / "audit.jsonl", "run_end"), records(folder / "ledger.jsonl")
    assert not any('"arguments"' in end.get("answer", "") for end in ends)
    assert {(bill["model"], float(bill["cost_usd"])) for bill in bills} == {(MODEL, 0)}


def test_its_recording_has_the_same_effects_with_nothing_installed(folder, tmp_path):
    flags = ("--recording", folder / "replies.jsonl", "--workdir", tmp_path)
    python("-S", SUPPORT_AGENT, "T-001", "T-002", "T-003", "T-007", *flags)
    for event, field in (("tool_result", "content"), ("run_end", "status"), ("run_end", "answer")):
        real, again = (records(workdir / "audit.jsonl", event) for workdir in (folder, tmp_path))
        assert [r.get(field) for r in real] == [r.get(field) for r in again]


def test_the_learners_own_loop_meets_it(tmp_path):
    done = support(tmp_path, "T-001", "T-002", "T-003", "--minimal")
    assert done.returncode in (0, 1) and "[done]" in done.stdout, done.stderr


def test_a_conversation_that_does_not_fit_gets_no_reply():
    messages = [
        {"role": "user", "content": "Remember this. " * 2000},
        {"role": "assistant", "content": "I will."},
        {"role": "user", "content": "Say hello."},
    ]
    with pytest.raises(NoUsableReply, match="OLLAMA_CONTEXT_LENGTH") as caught:
        LocalModel(MODEL, URL).complete("", messages, [], max_tokens=20)
    assert caught.value.status == "context_full"
