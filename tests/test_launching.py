"""One launcher serves many rounds of tests, and no round leaves a trace for the next."""

import os
import sys
import time

import pytest

from kettle.course import launching
from kettle.course.grading.grader import open_grader

from classroom import LESSON, RIGHT, answering

ENDS = 'if not response.tool_calls:\n    return "done", response.text, step'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there is a launcher copied")


@pytest.fixture(params=sorted({False, launching.CAN_FORK}), ids=lambda forks: f"forks={forks}")
def grader(request, monkeypatch):
    monkeypatch.setattr(launching, "CAN_FORK", request.param)
    with open_grader(LESSON) as grader:
        yield grader


def failures(grader, files):
    return [finding for finding in grader.test(files) if finding.state == "failed"]


def is_running(pid):
    try:
        with open(f"/proc/{pid}/stat") as stat:
            return stat.read().split()[2] != "Z"
    except OSError:
        return False


def ends_soon(pid):
    deadline = time.monotonic() + 20
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.01)
    return not is_running(pid)


def test_what_one_submission_changes_does_not_reach_the_next(grader):
    changes = "import kettle.loop, os; kettle.loop.mark = os.environ['MARK'] = 'x'"
    looks = (
        "import kettle.loop, os; assert not hasattr(kettle.loop, 'mark') and not os.getenv('MARK')"
    )
    assert failures(grader, answering(2, f"{changes}\n{ENDS}")) == []
    assert failures(grader, answering(2, f"{looks}\n{ENDS}")) == []
    assert len(grader.idle_launchers) == 1


def test_a_crash_fails_one_todo_and_the_next_submission_is_unharmed(grader):
    [failure] = failures(grader, answering(2, "import os; os._exit(0)"))
    assert (failure.number, failure.cause) == (2, "crash")
    assert failures(grader, RIGHT) == []


def test_a_kettle_that_cannot_be_imported_is_named(grader):
    (grader.scratch / "kettle" / "gate.py").write_text("raise ValueError('damaged gate')")
    found = failures(grader, RIGHT)
    assert found and all("could not start" in f.message and "damaged" in f.message for f in found)


@on_linux
def test_a_process_that_a_submission_leaves_behind_is_ended(grader, tmp_path):
    note = tmp_path / "pid"
    starts = "import subprocess; child = subprocess.Popen(['sleep', '99'])"
    tells = f"open({str(note)!r}, 'w').write(str(child.pid))"
    assert failures(grader, answering(2, f"{starts}\n{tells}\n{ENDS}")) == []
    assert ends_soon(int(note.read_text()))


@on_linux
def test_a_launcher_that_was_ended_midway_is_replaced():
    with open_grader(LESSON) as grader:
        ends_it = "import os, time; os.kill(os.getppid(), 9); time.sleep(99)"
        assert [f.cause for f in failures(grader, answering(2, ends_it))] == ["crash"]
        assert failures(grader, RIGHT) == []


@on_linux
def test_the_launcher_never_had_our_variables(monkeypatch, tmp_path):
    """A copy of this very process would still show them in /proc, whatever it had deleted."""
    monkeypatch.setenv("CLASS_KEY", "x")
    looks = "assert b'CLASS_KEY' not in open('/proc/self/environ', 'rb').read()"
    note = tmp_path / "pid"
    tells = f"import os; open({str(note)!r}, 'w').write(str(os.getppid()))"
    with open_grader(LESSON) as grader:
        assert failures(grader, answering(2, f"{looks}\n{tells}\n{ENDS}")) == []
    launcher = int(note.read_text())
    assert launcher != os.getpid() and not is_running(launcher)
