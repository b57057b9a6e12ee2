"""Lesson 03 as its users meet it: over MCP, with --live, on any day, and on their own files."""

import asyncio
import json
import re
import shlex
import shutil
import sys
from contextlib import closing
from datetime import datetime, timedelta

import pytest

from kettle import Agent, InputError, Policy, ScriptedModel, ToolCall, ToolError, lab, verify
from kettle.cli.picking import pick, write_files

from support import ROOT, lesson, python, records, unpack
from transcripts import matches

LESSON = lesson("03")
DATA, CONNECTOR = LESSON.folder / "data", LESSON.solution / "connector.py"
MONDAY = datetime(2027, 3, 1, 6, 0)
YOGA = "C-204/2027-03-02"
gyms, gym_tools = lab.load(LESSON.solution, "gym"), lab.load(LESSON.solution, "gym_tools")
stand_in = lab.load(LESSON.folder, "stand_in")


@pytest.fixture
def gym(tmp_path):
    with closing(gyms.Gym(DATA, tmp_path, lambda: MONDAY)) as gym:
        yield gym


def ask(gym, request, tools=None):
    tools = tools or gym_tools.build_tools(gym, "M-101")
    return (
        Agent(ScriptedModel(stand_in.script), tools, Policy({"default": "allow"}))
        .run(request)
        .answer
    )


def unhelpful(class_id):
    raise ToolError("No.")


def own_timetable(folder, *rows):
    shutil.copy(DATA / "members.csv", folder)
    (folder / "classes.csv").write_text("\n".join(["code,name,day,time,places,regulars", *rows]))
    return closing(gyms.Gym(folder, folder, lambda: MONDAY))


def test_the_small_host_prints_what_the_text_shows(tmp_path):
    pytest.importorskip("mcp")
    kit = unpack(tmp_path, "03")
    starter = kit / "modules" / LESSON.name / "starter"
    write_files(pick(LESSON.solution), starter)
    code = (starter / "gym_tools.py").read_text()
    for line in ("Page = ", "    tools = ToolRegistry()"):  # a learner's prints, before serving
        code = code.replace(
            line, line[: len(line) - len(line.lstrip())] + "print('hm')\n" + line, 1
        )
    (starter / "gym_tools.py").write_text(code)
    text = (LESSON.folder / "README.md").read_text(encoding="utf-8")
    block = re.search(r"^\$ python3 \S+host.py\n.*?(?=```)", text, re.S | re.M)[0]
    errors = []
    for command, shown in (step.split("\n", 1) for step in block.split("$ python3 ")[1:]):
        done = python(*command.split(), cwd=kit)
        assert done.returncode == 0 and matches(shown, done.stdout), done
        errors.append(done.stderr)
    assert errors == ["hm\nhm\n", ""]


def test_the_messages_in_the_text_are_those_of_the_official_client_and_this_server(tmp_path):
    mcp = pytest.importorskip("mcp")
    if not shutil.which("tee"):
        pytest.skip("tee copies the messages")
    text = (LESSON.folder / "README.md").read_text(encoding="utf-8")
    request, reply = re.findall(r'```json\n(\{\s+"jsonrpc".*?)```', text, re.S)
    serve = shlex.join([sys.executable, str(CONNECTOR), "serve", "--workdir", str(tmp_path)])
    words = ["-c", f"tee sent | {serve} | tee received"]
    server = mcp.StdioServerParameters(command="sh", args=words, cwd=tmp_path)

    async def talk():
        async with mcp.Client(server, mode="legacy") as client:
            await client.list_tools()
            await client.call_tool("find_classes", {"name": "boxing"})

    def undated(message):
        message = re.sub(r"\w+day [\d-]{10} [\d:]{5}(?=\W+classes)", "NOW", message)
        return json.loads(re.sub(r"\d{4}-\d\d-\d\d", "DATE", message))

    asyncio.run(talk())
    sent, received = ((tmp_path / name).read_text().splitlines() for name in ("sent", "received"))
    assert (undated(sent[-1]), undated(received[-1])) == (undated(request), undated(reply))
    assert f"version {json.loads(received[0])['result']['protocolVersion']}" in text
    methods = [json.loads(line)["method"] for line in sent]
    assert methods == ["initialize", "notifications/initialized", "tools/list", "tools/call"]


def test_members_on_their_own_servers_race_for_the_last_place(tmp_path):
    mcp = pytest.importorskip("mcp")
    workdir = tmp_path / "my café"
    code, _, desktop = python(CONNECTOR, "setup", "--workdir", workdir).stdout.split("\n", 2)
    settings = json.loads(desktop)["mcpServers"]["gym"]
    assert shlex.split(code.partition(" -- ")[2]) == [settings["command"], *settings["args"]]

    def connect(*flags):
        words = {"command": settings["command"], "args": [*settings["args"], *flags]}
        return mcp.Client(mcp.StdioServerParameters(**words, cwd=tmp_path))

    async def talk():
        async with connect() as asha, connect("--member", "M-102") as ben:
            found = await asha.call_tool("find_classes", {"name": "climbing"})
            place = {"class_id": json.loads(found.content[0].text)["classes"][0]["class_id"]}
            for _ in range(10):
                both = await asyncio.gather(
                    *(c.call_tool("book_class", place) for c in (asha, ben))
                )
                assert sorted(result.is_error for result in both) == [False, True]
                winner, loser = (ben, asha) if both[0].is_error else (asha, ben)
                assert "already" in (await winner.call_tool("book_class", place)).content[0].text
                assert (await loser.call_tool("my_bookings")).content[0].text == "[]"
                for args in (place, {**place, "member_id": "M-101"}):
                    assert (await loser.call_tool("cancel_booking", args)).is_error
                assert not (await winner.call_tool("cancel_booking", place)).is_error

    asyncio.run(talk())
    log = workdir / "audit.jsonl"
    assert verify(log) == (True, None)
    assert [start["task"][-5:] for start in records(log, "run_start")] == ["M-101", "M-102"]
    assert [end["status"] for end in records(log, "run_end")] == ["done", "done"]


@pytest.mark.parametrize(
    "words, says",
    [
        (["serve"], 'pip install "mcp>=2.4,<3"'),
        (["serve", "--live"], "serve calls no model"),
        (["ask", "Hello", "--member", ""], "no member '' in members.csv"),
    ],
)
def test_bad_usage_is_one_line_on_standard_error(words, says, tmp_path):
    done = python("-S", CONNECTOR, *words, "--workdir", tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert says in done.stderr


def test_live_books_through_the_api(api, tmp_path):
    api.script = stand_in.script
    done = python(
        CONNECTOR, "ask", "Book spin on Monday or another day", "--live", "--workdir", tmp_path
    )
    assert done.returncode == 0 and "You are booked: Spin, Thursday" in done.stdout, done
    assert len(api.requests) == 4 and "M-101" not in json.dumps(api.requests)


@pytest.mark.parametrize(
    "tool, change, says",
    [
        ("find_classes", {"name": "query"}, "no tool whose name says that it can find classes"),
        ("find_classes", {"schema": {"properties": {"day": {}}}}, "no such class"),
        ("book_class", {"name": "do"}, "no tool whose name says that it can book"),
        ("book_class", {"function": unhelpful}, "not book"),
    ],
)
def test_the_stand_in_fails_on_each_poor_part_of_an_interface(gym, tool, change, says):
    request, tools = (
        "Book spin on Monday, or else another day.",
        gym_tools.build_tools(gym, "M-101"),
    )
    tools.by_name[tool] = tools.by_name[tool]._replace(**change)
    assert says in ask(gym, request, tools) and gym.bookings("M-101") == []
    assert ask(gym, request) == "You are booked: Spin, Thursday 2027-03-04 18:00."


def test_the_stand_in_reads_no_description_as_the_text_says(gym):
    tools = gym_tools.build_tools(gym, "M-101")
    tools.by_name.update({n: tool._replace(description="Hm.") for n, tool in tools.by_name.items()})
    assert ask(gym, "Book yoga on Tuesday.", tools).startswith("You are booked: Yoga")


def test_the_recording_plays_alike_whatever_the_learner_has_written_or_booked(tmp_path):
    kit = unpack(tmp_path, "03")
    folder = kit / "modules" / LESSON.name
    play = ("--recording", folder / "recordings/descriptions.recording")
    booked = python(folder / "solution/connector.py", "ask", "Book yoga on Tuesday.", cwd=kit)
    assert "You are booked" in booked.stdout
    for tools in ("poor", "good"):
        blank = python(folder / "starter/compare.py", tools, *play, cwd=kit, TZ="AAA-12")
        solved = python(folder / "solution/compare.py", tools, *play, cwd=kit, TZ="BBB+12")
        assert (blank.returncode, blank.stdout) == (0, solved.stdout)
        assert "left the recording" not in blank.stdout and "differ" not in blank.stderr
    yours = python(folder / "solution/compare.py", "yours", *play, cwd=kit)
    assert yours.stdout == solved.stdout and "differ from the recorded ones" in yours.stderr


def test_a_local_model_gets_the_learners_own_tools(local, tmp_path):
    local.script, flags = stand_in.script, ("--local", "smol", "--workdir", tmp_path)
    done = python(LESSON.solution / "compare.py", "yours", *flags)
    assert done.returncode == 0 and "You are booked: Yoga" in done.stdout, done
    turns = [ToolCall("rent_locker", {"number": 22, "days": 1}), "It is taken."]
    local.script = lambda system, messages, tools: turns[len(messages) > 1]
    done = python(LESSON.solution / "try_lockers.py", "Locker 22, please.", *flags)
    assert done.returncode == 0 and "error: Locker 22 is taken" in done.stdout, done


@pytest.mark.parametrize(
    "script, words, says",
    [
        ("compare.py", ["good"], "The stand-in cannot read a description"),
        ("try_lockers.py", ["A small one, please."], "both a request and a model"),
        ("try_lockers.py", [], "That is TODO 6"),
    ],
)
def test_a_script_that_cannot_run_yet_says_why(script, words, says, tmp_path):
    done = python(LESSON.starter / script, *words, "--workdir", tmp_path)
    assert (done.returncode, done.stdout) == (2, "") and says in done.stderr


@pytest.mark.parametrize(
    "request_, says",
    [
        ("please book me into tomorrow's YOGA", "You are booked: Yoga, Tuesday 2027-03-02 18:30."),
        ("Book yoga", "Which class do you mean?\nYoga, Tuesday"),
        ("Book karate on Friday", "Which class do you mean?\nCircuits, Friday"),
        ("Book spin on Monday", "I could not book that. That class is full."),
        ("Book boxing on sat", "Which class do you mean?\nSpin, Saturday"),
        ("Did I book boxing?", "You have no bookings."),
        ("Cancel my boxing", "You have no bookings."),
        ("What is on today at 19:15?", "Pilates, Monday 2027-03-01 19:15, places left: 6"),
    ],
)
def test_requests_in_a_learners_own_words(gym, request_, says):
    assert ask(gym, request_).startswith(says)
    assert len(gym.bookings("M-101")) == says.startswith("You are booked")


def test_the_sample_tells_the_same_story_at_any_time(gym):
    for step in range(60):  # every weekday and time of day, over a new year and a leap day
        now = datetime(2031, 12, 25) + timedelta(hours=29 * step, minutes=30 * (step % 2))
        gym.clock = lambda now=now: now
        gym.db.rows("DELETE FROM bookings")
        assert all(now < one.starts <= now + timedelta(days=7) for one in gym.coming())
        assert "booked: Spin, Thursday" in ask(gym, "Book spin on Monday, or else another day.")
        assert ask(gym, "When is climbing?").endswith("places left: 1")


def test_a_class_that_has_started_is_closed(gym):
    gym.book("M-101", YOGA)
    gym.clock = lambda: datetime(2027, 3, 2, 18, 30)
    assert gym.bookings("M-101") == [] and not gym.cancel("M-101", YOGA)
    with pytest.raises(gyms.NotOpen):
        gym.book("M-102", YOGA)


@pytest.mark.parametrize(
    "class_id", ["", "C-204", "C-204/20270302", "C-204/2027-03-03", "C-204/2027-03-09", "'; --"]
)
def test_only_an_id_of_the_coming_week_books(gym, class_id):
    with pytest.raises(gyms.NotOpen):
        gym.book("M-101", class_id)


def test_a_booking_outlives_a_change_of_timetable(gym, tmp_path):
    gym.book("M-101", YOGA)
    with own_timetable(tmp_path, "C-204,Yoga,Tuesday,20:00,0,") as later:
        (booking,) = later.bookings("M-101")
        assert (booking["starts"], booking["places_left"]) == ("Tuesday 2027-03-02 20:00", 0)
    with own_timetable(tmp_path, "C-204,Yoga,Friday,20:00,5,") as later:
        assert "off the timetable" in ask(later, "What are my bookings?")
        assert later.cancel("M-101", YOGA)


def test_a_long_timetable_comes_in_pages(tmp_path):
    with own_timetable(tmp_path, *(f"C{n},Class {n},Tue,9:00,5," for n in range(101))) as gym:
        pages = [gym.search(None, "", page) for page in (1, 2, 3)]
        assert [page["next_page"] for page in pages] == [2, 3, None]
        assert len({one["class_id"] for page in pages for one in page["classes"]}) == 101
        assert ask(gym, "Book class 99.").startswith("You are booked: Class 99,")


@pytest.mark.parametrize(
    "cells, starts",
    [
        ("TUE,18:30:00,14.0,", "18:30"),
        ("Tues.,6:30 PM,14,0", "18:30"),
        ("tuesdays,18.30,14,", "18:30"),
        ("Tu,12am,14,", "00:00"),
        ("Tuesday,12:15 p.m.,14,", "12:15"),
    ],
)
def test_a_timetable_as_people_write_it(cells, starts, tmp_path):
    with own_timetable(tmp_path, f"C-204,Yoga,{cells}") as gym:
        booked = gym.book("M-101", YOGA)
        assert (booked["starts"], booked["places_left"]) == (f"Tuesday 2027-03-02 {starts}", 13)


@pytest.mark.parametrize(
    "cells, column",
    [
        (",Tue,9:00,5,", "name"),
        ("Yoga,T,9:00,5,", "day"),
        *((f"Yoga,Tue,{time},5,", "time") for time in ("7", "0.25", "24:00", "13pm", "9:60", "")),
        *((f"Yoga,Tue,9:00,{places},", "places") for places in ("-1", "2.5", "")),
        ("Yoga,Tue,9:00,5,6", "regulars"),
    ],
)
def test_a_bad_timetable_names_its_line_and_column(cells, column, tmp_path):
    with pytest.raises(InputError, match=f"classes.csv, line 2, column {column}: "):
        own_timetable(tmp_path, f"C-1,{cells}")


def test_bookings_in_format_1_still_open(tmp_path):
    shutil.copy(ROOT / "tests/formats/gym-bookings/v1.db", tmp_path / "bookings.db")
    with closing(gyms.Gym(DATA, tmp_path, lambda: MONDAY)) as gym:
        assert [one["class_id"] for one in gym.bookings("M-101")] == [YOGA]


def test_a_class_that_is_cancelled_while_the_server_runs_takes_no_booking(tmp_path):
    data = shutil.copytree(lesson("03").folder / "data", tmp_path / "data")
    code = lab.load(lesson("03").solution, "gym")
    with closing(code.Gym(data, tmp_path)) as gym:
        wanted = gym.coming()[-1]
        lines = (data / "classes.csv").read_text("utf-8").splitlines()
        kept = [line for line in lines if not line.startswith(f"{wanted.slot.code},")]
        (data / "classes.csv").write_text("\n".join(kept), "utf-8")
        with pytest.raises(code.NotOpen):
            gym.book("M-101", wanted.id)
