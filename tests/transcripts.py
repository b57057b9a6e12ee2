"""Follows a Markdown page as a reader would, and checks what its commands print.

docs/authoring.md describes the blocks and comments that this understands.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

from kettle.cli.picking import write_files
from kettle.course.starters import fill_in

from support import PATIENCE, user_settings

PIECE = re.compile(
    r"<!-- (solve|edit|write|stdin|not run)\b:? ?(.*?) -->|^```(\w*)\n(.*?)^```$", re.S | re.M
)
NOT_OFFLINE = re.compile(r"^(make|git|cd|export|claude) |^\.venv/|--watch")


def follow(page, kit, lesson=None):
    """Run every offline command of `page` in `kit`. Returns how many ran."""
    solved, pending, ran = set(), {}, 0
    for directive, rest, language, block in PIECE.findall(page):
        if directive == "solve":
            solved.update(map(int, rest.split()))
            blanks = {todo.number: None for todo in lesson.todos if todo.number not in solved}
            write_files(fill_in(lesson, blanks), kit / "modules" / lesson.name / "starter")
        elif directive == "edit":
            edit(kit, rest)
        elif directive:
            pending[directive] = rest
        else:
            if "write" in pending:
                write_files({pending["write"]: block.encode()}, kit)
            elif "not run" not in pending:
                ran += run_block(language, block, kit, pending.get("stdin", ""))
            pending = {}
    return ran


def edit(kit, instruction):
    name, _, change = instruction.partition(": ")
    old, _, new = change.replace("\\n", "\n").partition(" => ")
    before = (kit / name).read_bytes()
    assert old.encode() in before, f"{name} does not hold {old!r}"
    (kit / name).write_bytes(before.replace(old.encode(), new.encode(), 1))


def run_block(language, block, kit, stdin):
    if language == "console":
        steps = [step.partition("\n")[::2] for step in re.split(r"^\$ ", block, flags=re.M)[1:]]
    elif language == "sh":
        steps = [(line, None) for line in block.splitlines() if line.strip()]
    else:
        assert language, (
            f"give this block a language, so that it is clear whether it runs:\n{block}"
        )
        return 0
    steps = [(command, shown) for command, shown in steps if not NOT_OFFLINE.search(command)]
    for command, shown in steps:
        done = run_command(command, kit, stdin.replace("\\n", "\n") + "\n")
        assert "Traceback" not in done.stdout, f"$ {command}\n{done.stdout}"
        fine = done.returncode == 0 if shown is None else matches(shown, as_in_the_text(done))
        assert fine, f"$ {command}\nThe text shows:\n{shown}\nIt printed:\n{done.stdout}"
    return len(steps)


def run_command(command, kit, stdin):
    words = shlex.split(command, comments=True)
    for cache in kit.glob("modules/*/starter/__pycache__"):
        shutil.rmtree(cache)  # we edit faster than Python's cache, which counts whole seconds
    assert words[0] == "python3", f"a command must work without a POSIX shell: {command}"
    if os.name == "nt":  # a reader there types `py`, also for a server that the guard starts
        words = [sys.executable if word == "python3" else word for word in words]
    return subprocess.run(
        # -S hides every installed package, as on a learner's computer.
        [os.environ.get("BARE_PYTHON", sys.executable), "-S", *words[1:]],
        cwd=kit,
        env=user_settings(COLUMNS="100"),
        input=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE,
    )


def as_in_the_text(done):
    """What a command printed. The text tells readers on Windows that `python3` is their `py`."""
    return re.sub(r"(?<![\w.])py ", "python3 ", done.stdout) if os.name == "nt" else done.stdout


def matches(shown, printed):
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown.rstrip("\n").splitlines()
    )
    return re.fullmatch(
        pattern, "".join(line.rstrip() + "\n" for line in printed.rstrip().splitlines())
    )
