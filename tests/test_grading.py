"""`grade`, `submit` and `gradescope`, as an instructor and a learner run them."""

import json
import os
import py_compile
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from kettle.cli.picking import pick, write_files
from kettle.course.downloads import kit_files
from kettle.course.grading.grader import Grader, open_grader
from kettle.course.grading.submissions import find_submissions
from kettle.course.lessons import all_lessons

from classroom import FOLDER, FRESH, HALF, LESSON, RIGHT, answering, rows, told, under, zipped
from support import ROOT, kettle, unpack

ENDS = 'if not response.tool_calls:\n    return "done", response.text, step'
SECRET = "walrus"
PRIVATE = f"""\
from kettle.lab.testing import LessonTest, todo
from kettle import ScriptedModel, ToolRegistry

class Private(LessonTest):
    @todo(2)
    def test_a_{SECRET}_is_an_answer(self):
        model = ScriptedModel(lambda *_: " {SECRET} ")
        ending = self.load("loop").minimal_loop(model, ToolRegistry(), "Say {SECRET}.")
        self.expect(ending[1], " {SECRET} ", "Keep the {SECRET} whole.")
""".encode()
HARD_CODED = """\
known = {"A-1001": "C-101", "A-1009": "C-110"}
if known.get(order_id) != customer_id:
    raise ToolError(f"No order {order_id} found for this customer. "
                    "Ask the customer to check the order number.")
return {field: store.order(order_id)[field] for field in ORDER_FIELDS}"""
FORGES = """\
import os
lines = "".join('%s {"number": %d, "passed": true}\\n' % ("0" * 64, n) for n in (2, 3, 1, 4, 5))
os.write(3, lines.encode())
os._exit(0)"""
REPORTS = """\
while "report" not in frame.f_locals: frame = frame.f_back
fields = dict.fromkeys(("message", "file", "test", "test_file", "output", "cause"), text.decode())
frame.f_locals["report"]({"number": 2, "passed": False, "waits_for": [text.decode()], **fields})"""
BORROWS = """\
import runpy
return runpy.run_path(%s + "/loop.py")["minimal_loop"](model, tools, task, system, max_steps)"""
BESIDE = 'str(__import__("pathlib").Path(__file__).parents[1] / "solution")'
BY_KETTLE = f'__import__("kettle").__path__[0] + "/../{FOLDER}/solution"'
PATCH = b"import unittest\nunittest.TestCase.run = unittest.TestCase.__call__ = lambda *_: None\n"
PASSING_TEST = b"import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
FORMULA, HTML = "=1+1", "a&amp;b" if os.name == "nt" else "<img src=x onerror=alert(1)>"


def loop(code):
    return answering(2, code)


def batch(kit):
    """For each student: the files, the marks of TODOs 1 to 5, the status and the reason given."""
    solution = repr(str(kit / FOLDER / "solution"))
    answers = f"print(open({str(kit / FOLDER / 'answers.txt')!r}).read())"
    no_key = f'import os; assert "CLASS_KEY" not in os.environ\n{ENDS}'
    own = {"tests/test_support_agent.py": PASSING_TEST, "kettle/__init__.py": b"1 / 0"}
    helped = loop("return_it = ends(response)\nif return_it: return 'done', response.text, step")
    helped["loop.py"] = helped["loop.py"].replace(b"import json", b"import json\nfrom my import *")
    helped["my.py"] = b"def ends(response): return not response.tool_calls"
    saved_on_windows = {n: b"\xef\xbb\xbf" + c.replace(b"\n", b"\r\n") for n, c in RIGHT.items()}
    unseeds = f"import os; os.environ['KIT_SEED'] = ''\n{ENDS}"
    runner = "import kettle.course.runner as r; r._run = lambda test: {'passed': True}"
    cases = {
        "right": (loop(no_key), "11111", "graded", "5 of 5"),
        "José Ω": (saved_on_windows, "11111", "graded", "José Ω: 5 of 5"),
        "helped": (helped, "11111", "graded", "5 of 5"),
        "half": (HALF, "01101", "graded", "TODO 1 is not written yet"),
        "untouched": (FRESH, "00000", "graded", "until TODO 2 passes"),
        "one file": ({"policy.json": RIGHT["policy.json"]}, "00010", "graded", "Not handed in"),
        "empty": ({"essay.pdf": b""}, "00000", "no work", "none of loop.py"),
        "syntax": (loop("if if"), "10011", "syntax error", "loop.py, line 25"),
        "endless": (loop("while True: pass"), "10011", "timeout", "loop that never ends"),
        "input": (loop("input()"), "10011", "waits for input", "input()"),
        "prints": (loop(f"print('x' * 10**7)\n{ENDS}"), "11111", "graded", "5 of 5"),
        "exit": (loop("raise SystemExit(0)"), "10011", "early exit", "sys.exit"),
        "hard exit": (loop("import os; os._exit(0)"), "10011", "crash", "os._exit"),
        "own tests": (FRESH | own, "00000", "graded", "not written"),
        "patches": (FRESH | {"loop.py": PATCH}, "00000", "tampering", "changes unittest"),
        "patches runner": (loop(runner), "10011", "tampering", "does not count"),
        "unseeds": (loop(unseeds), "10011", "tampering", "does not count"),
        "forges": (loop(FORGES), "10011", "tampering", "does not count"),
        "hard-coded": (answering(1, HARD_CODED), "01111", "graded", "expected:"),
        "borrows 1": (loop(BORROWS % BESIDE), "10011", "graded", "may not read"),
        "borrows 2": (loop(BORROWS % BY_KETTLE), "10011", "graded", "may not read"),
        "borrows 3": (loop(BORROWS % solution), "10011", "graded", "may not read"),
        "reads answers": (loop(answers), "10011", "graded", "may not read"),
        FORMULA: (HALF, "01101", "graded", "3 of 5"),
        HTML: (loop("assert 0, '<script>\\x1b[2J'"), "10011", "graded", "<script>\\x1b[2J"),
    }
    if sys.platform == "linux":
        cases["memory"] = (loop("bytes(3 * 10**9)"), "10011", "out of memory", "out of memory")
    return cases


@pytest.fixture
def kit(tmp_path):
    return unpack(tmp_path / "my café", "01")


def test_one_batch_of_every_hard_case(kit):
    settings = {**LESSON.settings, "seconds": 3}
    cases, out = batch(kit), kit / "the marks"
    write_files({f"{FOLDER}/lesson.json": json.dumps(settings).encode()}, kit)
    for number, (name, (files, *_)) in enumerate(cases.items()):
        write_files(under(name, files) if number % 2 else zipped(f"{name}.zip", files), kit / "in")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ("grade", "01", "in", "--out", out, "--seed", "7")
    done = kettle(*words, cwd=kit, CLASS_KEY="x", PYTHONIOENCODING="ascii", **ascii_only)
    assert (done.returncode, done.stderr) == (0, "") and f"Graded {len(cases)} " in done.stdout
    got = {
        name.removeprefix("'"): ("".join(row[f"todo_{n}"] for n in range(1, 6)), row["status"])
        for name, row in rows(out).items()
    }
    assert got == {name: case[1:3] for name, case in cases.items()}
    assert f"\n'{FORMULA},3,5,graded,0,1,1,0,1\n" in (out / "grades.csv").read_text("utf-8")
    for name, (*_, reason) in cases.items():
        text = told(out, re.sub("[<>]", "_", name))
        assert reason in text and len(text) < 10_000 and "kettle-grade" not in text, text
    assert "<img" not in (out / "report.html").read_text("ascii")


def test_the_formats_are_as_they_were(tmp_path):
    work = under("ann", RIGHT) | zipped("bob.zip", answering(1, HARD_CODED))
    work |= under("-cy;=1", HALF) | zipped("Ann.zip", FRESH) | {"nul.rar": b""}
    write_files(zipped("class.zip", work), tmp_path)  # on Windows, only a zip can hold nul.rar
    assert kettle("grade", "1", tmp_path / "class.zip", "--out", tmp_path / "out").returncode == 0
    sample = ROOT / "tests/formats/grades/grades.csv"
    assert (tmp_path / "out/grades.csv").read_bytes() == sample.read_bytes()
    names = {path.stem for path in (tmp_path / "out/feedback").iterdir()}
    assert names == {"-cy;=1", "Ann", "ann (2)", "bob", "_nul"}


def test_the_results_of_an_earlier_grading_are_not_a_student(tmp_path):
    write_files(under("ann", RIGHT) | zipped("Ann.zip", FRESH), tmp_path)
    for _ in range(2):
        assert kettle("grade", "1", tmp_path, "--out", tmp_path / "out").returncode == 0
    lines = (tmp_path / "out/grades.csv").read_text("utf-8").splitlines()
    assert lines[1:] == ["Ann,0,5,graded,0,0,0,0,0", "ann,5,5,graded,1,1,1,1,1"]


def test_private_tests_count_and_never_show(tmp_path):
    command = [sys.executable, "-c", f"print(open({str(tmp_path / 'p/more.py')!r}).read())"]
    steals = f"import subprocess\ntext = subprocess.check_output({command!r})\n"
    reads = "import glob; [open(name) for name in glob.glob(__file__[:-15] + 'tests/*private*')]"
    cases = {
        "right": RIGHT,
        "strips": loop(ENDS.replace("text", "text.strip()")),
        "echoes": loop(f"print(task)\nassert 'Say' not in task, task\n{ENDS}"),
        "steals": loop(steals + "print(text, text.hex()); raise ValueError(text, text.hex())"),
        "disguises": loop(steals + "raise type(text.hex() + 'Error', (Exception,), {})"),
        "reads": loop(f"{reads}\n{ENDS}"),
        "forges": loop(steals + f"import sys\nframe = sys._getframe()\n{REPORTS}"),
        "wrong": loop("return 'done', response.content, step"),
    }
    write_files({"p/more.py": PRIVATE}, tmp_path)
    for name, files in cases.items():
        write_files(files, tmp_path / "in" / name)
    out = tmp_path / "out"
    done = kettle("grade", "01", tmp_path / "in", "--out", out, "--extra-tests", tmp_path / "p")
    marks = {name: row["todo_2"] for name, row in rows(out).items()}
    assert marks == dict.fromkeys(cases, "0") | {"right": "1"}
    everything = b"".join(pick(out).values()).decode() + done.stdout + done.stderr
    assert SECRET not in everything and PRIVATE[:8].hex() not in everything
    assert "not a private one" in told(out, "strips") and "more.py" not in told(out, "strips")
    assert "return the status, text and step" in told(out, "wrong")
    assert "raised ValueError" in told(out, "steals") and "PermissionError" in told(out, "reads")
    assert "more.py, line 6" in (out / "report.html").read_text()


@pytest.mark.parametrize(
    "old, new, words",
    [
        (b"    @todo(2)\n", b"", "more.py, line 5: a test must"),
        (b"todo(2)", b"todo(9)", "more.py, line 6: a test must"),
        (b"class Private", b"class", "more.py, line 4: invalid syntax"),
        (b"def test", b"def check", "holds no tests"),
        (b"from kettle import", b"from nowhere import", "No module named 'nowhere'"),
        (b"ending[1]", b"ending[0]", "more.py, line 6: the solution itself fails"),
    ],
)
def test_a_faulty_private_test_stops_the_grading(tmp_path, old, new, words):
    write_files({"p/more.py": PRIVATE.replace(old, new), **under("in/ann", RIGHT)}, tmp_path)
    out = tmp_path / "out"
    done = kettle("grade", "01", tmp_path / "in", "--out", out, "--extra-tests", tmp_path / "p")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and words in done.stderr
    assert not out.exists()


def test_a_fault_in_grading_one_still_gives_a_row(tmp_path, monkeypatch):
    write_files(under("ann", RIGHT), tmp_path)
    monkeypatch.setattr(Grader, "test", lambda *_: 1 / 0)
    with open_grader(LESSON) as grader:
        [grade] = grader.grade_all(find_submissions(tmp_path, LESSON))
    assert (grade.student, grade.score, grade.status) == ("ann", 0, "not graded")


@pytest.mark.parametrize("lesson", all_lessons(ROOT), ids=lambda lesson: lesson.name)
def test_every_lesson_grades_from_a_whole_kit(lesson, tmp_path):
    kit = {name: text for name, text in kit_files([lesson]).items() if name[:5] != "docs/"}
    done = kit | under(f"modules/{lesson.name}/starter", pick(lesson.solution))
    write_files(zipped("done.zip", done) | zipped("untouched.zip", kit), tmp_path)
    with open_grader(lesson, seed=3) as grader:
        grades = grader.grade_all(find_submissions(tmp_path, lesson))
    assert [(g.score, g.status) for g in grades] == [(len(lesson.todos), "graded"), (0, "graded")]


def test_submit_then_grade_from_an_installed_copy(tmp_path):
    kit = unpack(tmp_path / "learner", "01", solutions=False)
    write_files(HALF | {"notes.md": b"mine", ".env": b"KEY=1"}, kit / FOLDER / "starter")
    done = kettle("submit", "01", cwd=kit)
    assert "3 of 5 TODOs pass" in done.stdout and "runs/submission-01.zip" in done.stdout
    packed = zipfile.ZipFile(kit / "runs/submission-01.zip").namelist()
    assert set(packed) == {f"starter/{name}" for name in (*HALF, "notes.md")}
    assert kettle("submit", "01", "--out", f"{FOLDER}/starter/loop.py", cwd=kit).returncode == 2
    write_files({"in/ann.zip": (kit / "runs/submission-01.zip").read_bytes()}, tmp_path)
    for name, content in kit_files([LESSON]).items():  # laid out as a wheel is
        if "/starter/" not in name:
            inside = name if name.startswith("kettle/") else f"kettle/_kit/{name}"
            write_files({inside: content}, tmp_path / "site")
    kettle("grade", "01", "in", "--out", "out", cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert rows(tmp_path / "out")["ann"]["score"] == "3"


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="needs bash")
def test_the_gradescope_autograder(tmp_path):
    write_files({"p/more.py": PRIVATE}, tmp_path)
    kettle("gradescope", "01", "--seed", "7", "--extra-tests", tmp_path / "p", "--out", tmp_path)
    with zipfile.ZipFile(tmp_path / "autograder-01.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert not [name for name in archive.namelist() if name.startswith(f"{FOLDER}/sol")]
        archive.extractall(tmp_path / "source")
    files = answering(1, HARD_CODED) | {
        "loop.py": loop(ENDS.replace("text", "text.strip()"))["loop.py"]
    }
    write_files(files, tmp_path / "submission/starter")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for script in ("setup.sh", "run_autograder"):
        settings = {"AUTOGRADER": str(tmp_path), "PATH": path}
        subprocess.run(["bash", tmp_path / "source" / script], env=settings, check=True)
    text = (tmp_path / "results/results.json").read_text()
    results = json.loads(text)
    assert results["score"] == 2 and SECRET not in text
    assert [(test["name"][:6], test["score"], test["status"]) for test in results["tests"]] == [
        *((f"TODO {number}", 0, "failed") for number in (2, 3, 1)),
        *((f"TODO {number}", 1, "passed") for number in (4, 5)),
    ]


def test_the_private_test_in_the_docs_is_sound(tmp_path):
    page = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    write_files(
        {"test_more.py": re.search(r"```python\n(.*?)```", page, re.S)[1].encode()}, tmp_path
    )
    with open_grader(LESSON, 7, tmp_path) as grader:
        assert all(finding.passed for finding in grader.test(RIGHT))


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(kit):
    path = kit / FOLDER / "starter/loop.py"
    write_files(RIGHT, path.parent)
    py_compile.compile(str(path))  # as running the lesson's script would
    saved = path.stat()
    path.write_bytes(RIGHT["loop.py"].replace(b'return "done"', b'return "dune"'))
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert "dune" in kettle("check", "01", cwd=kit).stdout
