"""An eval's trials side by side, under one cap."""

import json
import signal
import subprocess
import sys
import threading
import time
from decimal import Decimal
from functools import partial

import pytest

from kettle import Agent, InputError, Policy, Price, Response, ToolRegistry, Usage, verify
from kettle.lab import load
from kettle.parts.evals import evaluate, read_cases

from fake_api import Raw, text
from support import ROOT, kettle, lesson, records, user_settings

FOLDER = lesson("09").folder
SUPPORT = ("eval", FOLDER / "data/support-cases.txt", FOLDER / "solution/support.py")


class Wordy:
    """A paid model that needs this many tokens for its answer, and takes a moment."""

    price = Price(input="0", output="10")

    def __init__(self, tokens, meet=None):
        self.tokens, self.meet = tokens, meet

    def max_input_tokens(self, system, messages, tools):
        return 100

    def complete(self, system, messages, tools, max_tokens):
        meet = self.meet  # the first eight calls wait for each other, so they must run at once
        if meet:
            meet.wait(10)
        self.meet = None
        time.sleep(0.02)
        stop = "end_turn" if self.tokens <= max_tokens else "max_tokens"
        return Response([text("Done.")], stop, Usage(100, min(self.tokens, max_tokens)))


def plain_agent(trial):
    return Agent(trial.model(None), ToolRegistry(), Policy({}))


@pytest.fixture
def run(tmp_path):
    def run_eval(model, make_agent=plain_agent, **options):
        (tmp_path / "cases.txt").write_text("[one]\ntask: Go.\nsays: done\n")
        cases, agents = read_cases(tmp_path / "cases.txt"), {"agent": make_agent}
        return evaluate(cases, agents, tmp_path, make_model=lambda _: model, workers=8, **options)

    return run_eval


def test_eight_trials_run_at_once_under_the_default_cap_each_in_its_own_folder(run):
    def with_a_file(trial):
        (trial.workdir / "mine").touch(exist_ok=False)
        trial.check(lambda result: None if (trial.workdir / "mine").exists() else "It is gone.")
        return plain_agent(trial)

    report = run(Wordy(50, threading.Barrier(8)), with_a_file, trials=40)
    assert report.scores[0].total().passes == 40 and report.is_complete


@pytest.mark.parametrize("cap", ["0.001", "0.03", "0.1", "0.5"])
def test_the_cap_holds_and_no_trial_fails_for_lack_of_money(run, tmp_path, cap):
    report = run(Wordy(1000), trials=500, budget_usd=cap)
    total, ledger = report.scores[0].total(), tmp_path / "ledger.jsonl"
    assert report.capped and total.passes == total.trials
    assert Decimal(cap) - Decimal("0.012") < report.spent <= Decimal(cap)
    assert report.spent == sum(Decimal(line["cost_usd"]) for line in records(ledger))
    assert verify(tmp_path / "audit.jsonl") == (True, None)


def test_a_reply_that_was_cut_short_by_other_trials_is_asked_for_again(run, tmp_path):
    report = run(Wordy(6000, threading.Barrier(8)), trials=8)
    assert report.is_complete and report.scores[0].total().passes == 8
    assert "truncated" in [end["status"] for end in records(tmp_path / "audit.jsonl", "run_end")]


def test_a_bug_in_one_worker_stops_them_all(run, tmp_path):
    def broken(trial):
        trial.check(lambda result: 1 / 0)
        return plain_agent(trial)

    with pytest.raises(ZeroDivisionError):
        run(Wordy(50), broken, trials=1000)
    log = tmp_path / "audit.jsonl"
    assert len(records(log, "run_start")) == len(records(log, "run_end")) < 20


def test_a_real_model_gets_workers_by_default(api, tmp_path):
    api.script, api.seconds_per_call = load(lesson("01").folder, "stand_in").script, 0.3
    done = kettle(*SUPPORT, "--live", "--trials", 2, "--workdir", tmp_path)
    assert done.returncode == 0 and api.most_calls_at_once > 4
    api.most_calls_at_once, api.seconds_per_call = 0, 0.02
    done = kettle(*SUPPORT, "--live", "--workers", 1, "--workdir", tmp_path)
    assert done.returncode == 0 and api.most_calls_at_once == 1


def test_a_service_that_is_down_ends_the_eval_and_fails_no_trial(api, tmp_path):
    api.queue += [Raw(401)] * 400
    done = kettle(*SUPPORT, "--live", "--trials", 100, "--json", "--workdir", tmp_path)
    report = json.loads(done.stdout)
    assert (done.returncode, report["complete"], report["agents"][0]["trials"]) == (1, False, 0)
    assert "refused the key" in report["problem"] and len(api.requests) <= 16


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_eval_writes_down_every_call_that_was_under_way(api, tmp_path, number):
    api.script, api.seconds_per_call = load(lesson("01").folder, "stand_in").script, 0.5
    words = (sys.executable, "-m", "kettle", *SUPPORT, "--live", "--trials", "9", "--workdir")
    # A shell's background job ignores Ctrl-C, and the eval would inherit that from us.
    hear_it = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    options = {"cwd": ROOT, "env": user_settings(), "preexec_fn": hear_it}
    with subprocess.Popen([*words, tmp_path], **options) as process:
        while process.poll() is None and api.calls_now < 4:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    log = tmp_path / "audit.jsonl"
    assert len(records(tmp_path / "ledger.jsonl")) == len(api.requests) < 36
    assert len(records(log, "run_start")) == len(records(log, "run_end"))


@pytest.mark.parametrize("workers", [0, 65])
def test_a_number_of_workers_that_makes_no_sense_is_refused(tmp_path, workers):
    with pytest.raises(InputError, match="from 1 to 64 workers"):
        evaluate([], {}, tmp_path, workers=workers)
