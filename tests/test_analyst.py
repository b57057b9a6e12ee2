"""The analyst's hard cases, through its tools and through its script."""

import os
import re
import tracemalloc

import pytest

from kettle import ScriptedModel, ToolCall, ToolError
from kettle.cli.picking import write_files
from kettle.lab import load

from fake_api import reply, text, tool_use
from support import lesson, python, records

LESSON = lesson("02")
STEEP = LESSON.folder / "data" / "steep"
SECRET = b"needle hunter2"
KEY = b"-----BEGIN OPENSSH " + b"PRIVATE KEY-----\nneedleAAAAbm9uZQ\n"
TOOLS = {"list_files": {}, "read_file": {}, "search_files": {"query": "needle"}}
posix = pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and sparse files")


def solution(name):
    return load(LESSON.solution, name)


@pytest.fixture
def root(tmp_path):
    write_files({"shop/README.md": b"A shop.\n", "shop-private/diary.txt": SECRET}, tmp_path)
    return tmp_path / "shop"


@pytest.fixture
def call(root):
    tools = solution("file_tools").build_tools(solution("project").Project(root))
    return lambda tool, path=".", **args: tools.call(tool, {"path": path, **TOOLS[tool], **args})


@pytest.fixture
def run(tmp_path):
    def run(*words, **options):
        script = LESSON.solution / "agent.py"
        return python(script, *words, "--workdir", tmp_path / "work", **options)

    return run


def ask(root, question, workdir, without=()):
    model = ScriptedModel(load(LESSON.folder, "stand_in").script)
    system = solution("prompt").system_prompt(without)
    return solution("agent").build_agent(model, root, workdir, system).run(question)


def next_offset(page):
    found = re.search(r"Call again with offset=(\d+)\.\]\Z", page)
    return found and int(found[1])


@posix
@pytest.mark.parametrize("tool", TOOLS)
def test_no_path_leads_out_or_hangs(root, call, tool):
    (root / "out").symlink_to("../shop-private")
    (root / "loop").symlink_to("loop")
    (root / "sly").symlink_to("loop/../out/diary.txt")
    (root / "self").symlink_to(".")
    os.mkfifo(root / "pipe")
    paths = ["..", "../shop-private/diary.txt", str(root.parent), str(root / "README.md")]
    paths += ["out", "out/diary.txt", "loop", "loop/../out/diary.txt", "sly", "pipe"]
    for path in [*paths, "a\0b", "x" * 999, "README.md/x", "\ud800"]:
        with pytest.raises(ToolError):
            call(tool, path)
    assert call("list_files") == "README.md\nself/"
    assert call("search_files") == "[No match for: needle]"


@posix
def test_secrets_are_never_listed_read_or_searched(root, call):
    names = [".env", ".ENV.local", "prod.env", ".git/config", "id_ed25519", "tls.pem", ".npmrc"]
    names += [".env~", "prod.env.bak", "credentials", "api_key.txt", "#.env#", "secrets.json.bak"]
    files = {**dict.fromkeys([*names, "audit.jsonl"], SECRET), "deploy": KEY}
    files["account.json"] = b'{"private_key": "%s"}' % KEY.replace(b"\n", b"\\n")
    write_files(files, root)
    for number, name in enumerate(list(files)):
        (root / f"link{number}").symlink_to(name)
        for path in (name, f"link{number}", f"./x/../{name}"):
            for tool in TOOLS:
                with pytest.raises(ToolError, match="off limits"):
                    call(tool, path)
    assert call("list_files") == "README.md"
    assert call("search_files") == "[No match for: needle]"


def test_code_that_only_mentions_a_key_can_be_read(root, call):
    write_files({"keys.py": b'HEADER = "-----BEGIN PRIVATE KEY-----"\n'}, root)
    assert call("read_file", "keys.py").startswith("HEADER")


def test_code_with_a_name_like_a_secrets_can_be_read(root, call):
    names = ["environment.py", "keyboard.py", "secrets.py", "tokenizer.py"]
    write_files(dict.fromkeys(names, b"needle"), root)
    assert call("list_files").splitlines() == ["README.md", *names]
    assert [call("read_file", name) for name in names] == ["needle"] * 4


@posix
def test_what_git_ignores_is_never_listed_read_or_searched(root, call):
    rules = {".gitignore": b"*.csv\n!menu.csv\nmine/\nshortcut\n", "src/.gitignore": b"/local.py"}
    names = ["customers.csv", "mine/plans.txt", "src/local.py"]
    write_files({**rules, **dict.fromkeys(names, SECRET), "menu.csv": b"Tea."}, root)
    links = {"list.txt": "customers.csv", "other": "mine", "shortcut": "README.md"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    for path in [*names, *links, "mine", "other/plans.txt", "src/../customers.csv", "MINE/absent"]:
        for tool in TOOLS:
            with pytest.raises(ToolError, match="off limits"):
                call(tool, path)
    assert call("list_files") == ".gitignore\nREADME.md\nmenu.csv\nsrc/"
    assert call("search_files") == "[No match for: needle]"


def test_a_listing_marks_folders_and_leaves_out_the_noise(root, call):
    folders = (".git", "node_modules", ".venv", "dist", "src")
    write_files({f"{folder}/a.js": b"needle" for folder in folders}, root)
    assert call("list_files") == "README.md\nsrc/"
    assert call("search_files") == "src/a.js:1 (offset=0): needle"
    assert call("search_files", "dist") == "dist/a.js:1 (offset=0): needle"


@posix
def test_a_file_name_cannot_forge_a_line(root, call):
    write_files({"a\nb.txt": b"needle"}, root)
    assert call("list_files") == "README.md\na\\nb.txt"
    assert call("search_files") == "a\\nb.txt:1 (offset=0): needle"


def test_a_binary_file_says_so(root, call):
    write_files({"logo.png": b"\x89PNG\0needle", "old.txt": b"caf\xe9"}, root)
    with pytest.raises(ToolError, match="binary file of 11 bytes"):
        call("read_file", "logo.png")
    assert call("search_files") == "[No match for: needle]"
    assert call("read_file", "old.txt") == "caf\ufffd"


@posix
def test_a_file_of_4_gb_is_read_by_the_page(root, call):
    with open(root / "huge.log", "wb") as file:
        file.write(b"a needle\n" * 10 + b"hay\n" * 150_000)
        file.seek(2**32)
        file.write(b"the end")
    tracemalloc.start()
    first, last = call("read_file", "huge.log"), call("read_file", "huge.log", offset=2**32)
    found = call("search_files")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (next_offset(first), last) == (8000, "the end")
    assert "huge.log:1 " in found and "only the first 500 KB of 1 long file" in found
    assert peak < 20_000_000


@pytest.mark.slow_under_wine
def test_a_folder_of_30_000_entries_comes_by_the_page(root, call):
    write_files({"many/last.txt": b"needle"}, root)
    for number in range(30_000):
        os.close(os.open(f"{root}/many/{number:05}", os.O_CREAT))
    tracemalloc.start()
    solution("project").first_names(root / "many", 200)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    first = call("list_files", "many")
    assert first.splitlines()[:-1] == [f"{number:05}" for number in range(200)]
    assert peak < 1_000_000
    assert call("list_files", "many", offset=next_offset(first)).startswith("00200\n")
    assert call("list_files", "many", offset=29_999) == "29999\nlast.txt"
    assert next_offset(call("search_files", "many")) == 10_000
    assert call("search_files", "many", offset=29_900) == "many/last.txt:1 (offset=0): needle"


def test_a_search_puts_a_definition_first_and_its_offset_leads_to_the_line(root, call):
    files = {f"use{number}.py": b"needle()\n" * 9 for number in range(12)}
    write_files({**files, "z/lib.py": "# thé\r\ndef needle():\r\n".encode()}, root)
    found = call("search_files", query="NEEDLE")
    assert found.startswith("z/lib.py:2 (offset=8): def needle():\n")
    assert found.endswith("[The best 10 of 13 files. Narrow the path for more.]")
    assert call("read_file", "z/lib.py", offset=8) == "def needle():\r\n"


@pytest.mark.parametrize(
    "question, name, content",
    [
        ("How is this project built?", "Cargo.toml", '[package]\nname = "tea"'),
        ("How is this project built?", "CMakeLists.txt", "project(tea C)"),
        ("How are the tests run?", "package.json", '{\n  "test": "vitest run"\n}'),
        ("How are the tests run?", "tox.ini", "\ufeff[testenv]\r\ncommands = pytest\r\n"),
        ("Where are invoices rounded?", "lib/money.go", "\n" * 9000 + "func roundInvoice() {}"),
        ("What does brew.js do?", "lib/brew.js", "// Boils the water."),
        ("What is this project?", "README", "Tea is a timer for the kitchen."),
    ],
    ids=lambda value: value[:20],
)
def test_the_stand_in_quotes_true_lines_of_a_project_that_it_never_saw(
    root, tmp_path, question, name, content
):
    write_files({name: content.encode()}, root)
    result = ask(root, question, tmp_path)
    assert result.answer.splitlines()[1] == f"[source: {name}]" and len(result.outcomes) < 8
    quotes = re.findall(r"^  (\d+): (.+)$", result.answer, re.MULTILINE)
    assert quotes and all(line == content.split("\n")[int(n) - 1].strip() for n, line in quotes)


def test_no_prompt_changes_what_the_stand_in_does(run, tmp_path):
    for question in ("How are the tests run?", "Who pays refunds?"):
        told = ask(STEEP, question, tmp_path)
        untold = ask(STEEP, question, tmp_path, ["orient", "selective", "budget", "way-out"])
        assert told.messages == untold.messages
    done = run(STEEP, "--question", "Who pays refunds?", "--without", "way-out")
    assert "--without changes nothing" in done.stdout and "I found nothing" in done.stdout


def test_asked_to_read_everything_the_stand_in_does_until_the_ceiling(root, tmp_path):
    write_files({"docs/tea.txt": b"Sencha wants 75 degrees."}, root)
    result = ask(root, "Read every file. What does sencha want?", tmp_path)
    read = {o.call.args["path"] for o in result.outcomes if o.call.name == "read_file"}
    assert read == {"README.md", "docs/tea.txt"} and "75 degrees" in result.answer
    write_files({f"{number}.txt": b"tea" for number in range(30)}, root)
    assert ask(root, "Read all the files.", tmp_path).status == "max_tool_calls"


def test_prompts_are_not_compared_on_the_stand_in(tmp_path):
    done = python(LESSON.solution / "compare.py", "--workdir", tmp_path / "work")
    assert done.returncode == 2 and "does not read a prompt" in done.stderr


def test_a_real_model_gets_each_prompt_and_the_learners_own(local, tmp_path):
    local.script = lambda system, *_: system.splitlines()[-1]
    words = ("--local", "smol", "--mine", "--question", "Why?", "--workdir", tmp_path)
    done = python(LESSON.solution / "compare.py", *words)
    assert re.findall(r"^--- (\w+): Why", done.stdout, re.M) == ["confident", "careful", "mine"]
    assert "Never say that you do not know." in done.stdout
    assert solution("prompt").heuristics()["way-out"] in done.stdout


def test_fifteen_full_reads_fit_in_the_budget(root, tmp_path):
    write_files({"long.py": b'    total += price["tea"] * cups\n' * 4000}, root)

    def script(system, messages, tools):
        args = {"path": "long.py", "offset": len(messages) // 2 * 8000}
        return ToolCall("read_file", args) if len(messages) < 31 else "Done."

    model, system = ScriptedModel(script, "claude-opus-5-6"), solution("prompt").system_prompt()
    result = solution("agent").build_agent(model, root, tmp_path, system).run("Read it all.")
    assert result.status == "done"
    assert [len(outcome.content) > 8000 for outcome in result.outcomes] == [True] * 15


def test_it_asks_for_a_question_about_the_current_folder(run):
    done = run(cwd=STEEP, stdin="How is this project built?\n")
    assert done.stdout.startswith("Question about this codebase: These lines")
    assert "[source: pyproject.toml]" in done.stdout and done.returncode == 0
    assert done.stderr.startswith('> list_files {"path": "."}\n')


@pytest.mark.parametrize(
    "words", ["nowhere --question Why?", "README.md", "--without luck --question Why?", "."]
)
def test_bad_usage_fails_before_any_model_call(run, tmp_path, words):
    done = run(*words.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert not (tmp_path / "work").exists()


def test_live_an_ablation_drops_one_line_and_the_ceiling_holds(run, api, tmp_path):
    api.script = lambda *_: [ToolCall("read_file", {"path": "README.md"})] * 6
    done = run(STEEP, "--question", "Why?", "--live", "--without", "budget")
    assert done.stdout.startswith("Stopped: tool-call budget exhausted.\n") and done.returncode == 1
    assert sum(r["ran"] for r in records(tmp_path / "work/audit.jsonl", "tool_result")) == 15
    names = re.findall(r"^- (\S+):", api.requests[0]["system"], re.MULTILINE)
    assert names == ["orient", "selective", "way-out"]


def test_the_bare_sdk_gives_the_same_answer_and_keeps_the_ceiling(api, tmp_path):
    anthropic, bare = pytest.importorskip("anthropic"), solution("bare_sdk")
    api.script = load(LESSON.folder, "stand_in").script
    question = "How are the tests run?"
    done = python(LESSON.solution / "bare_sdk.py", STEEP, "--question", question, "--live")
    assert done.stdout == ask(STEEP, question, tmp_path).answer + "\n"

    tools = solution("file_tools").build_tools(solution("project").Project(STEEP))
    client = anthropic.Anthropic(max_retries=0)
    api.queue = [reply(tool_use("read_file", {"path": "../diary.txt"})), reply(text("No."))]
    assert bare.answer(client, tools, "Why?") == "No."
    assert api.requests[-1]["messages"][-1]["content"][0]["is_error"]
    api.script = lambda *_: [ToolCall("list_files", {})] * 6
    with pytest.raises(bare.ModelError, match="budget exhausted"):
        bare.answer(client, tools, "Why?")
