"""One launcher serves many rounds of tests, and no round leaves a trace for the next."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest

from kettle.cli.picking import write_files
from kettle.course import launching
from kettle.course.grading.grader import open_grader

from classroom import FOLDER, LESSON, RIGHT, answering, under
from support import ROOT, kettle, unpack, user_settings

ENDS = 'if not response.tool_calls:\n    return "done", response.text, step'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only there does a launcher fork")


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


def test_right_work_may_reconfigure_standard_input(grader):
    reconfigures = "import sys; sys.stdin.reconfigure(encoding='utf-8')"
    assert failures(grader, answering(2, f"{reconfigures}\n{ENDS}")) == []


def test_a_file_that_hides_a_standard_module_cannot_take_the_job_for_its_input(grader):
    (grader.scratch / "csv.py").write_text("name = input('Your name? ')")
    found = failures(grader, RIGHT)
    assert found and all("csv.py" in f.message and "EOFError" in f.message for f in found)


def test_a_job_that_cannot_begin_says_why(grader):
    with closing(launching.Launcher(expects_many_jobs=True)) as launcher:
        for _ in range(2):
            assert "no-such-home" in launcher.run(json.dumps({"home": "no-such-home"}), 60)


def test_the_folder_for_scratch_files_may_be_a_relative_one(tmp_path):
    done = kettle(
        "check", "01", "--target", "solution", cwd=tmp_path, TMPDIR=".", PYTHONPATH=str(ROOT)
    )
    assert done.returncode == 0, done.stdout


@on_linux
@pytest.mark.parametrize("words", ["check 01", "grade 01 class --out marks"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_command_that_is_stopped_leaves_no_process_and_no_folder(words, stop, tmp_path):
    kit, scratch, note = unpack(tmp_path / "kit", "01"), tmp_path / "scratch", tmp_path / "pid"
    tells = f"import os, time; open({str(note)!r}, 'w').write(str(os.getpid()))"
    work = answering(2, f"{tells}\ntime.sleep(999)")
    write_files(under(f"{FOLDER}/starter", work) | under("class/ann", work), kit)
    (kit / FOLDER / "lesson.json").write_text(json.dumps({**LESSON.settings, "seconds": 999}))
    scratch.mkdir()
    with subprocess.Popen(
        [sys.executable, "-m", "kettle", *words.split()],
        cwd=kit,
        env=user_settings(TMPDIR=str(scratch)),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # ours may be ignored
    ) as command:
        while command.poll() is None and not (note.exists() and note.read_text()):
            time.sleep(0.01)
        command.send_signal(stop)
        assert command.wait(60) == 128 + stop
    assert ends_soon(int(note.read_text())) and list(scratch.iterdir()) == []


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
