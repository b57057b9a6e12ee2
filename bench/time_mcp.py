"""The gym connector through the official MCP client, at the sample's size and 100 times that"""

from __future__ import annotations

import asyncio
import json
import statistics
import subprocess
import sys
import time
from contextlib import AsyncExitStack, closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent

from kettle import lab, verify

from .measure import ROOT, show

LESSON = ROOT / "modules/03-gym-connector"
ROUNDS = 100
# To compare with: the SDK's own server with one tool that does nothing, and no gate or log.
BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare")
@server.tool()
def nothing() -> str:
    return "ok"
server.run()
"""


def make_gym(folder: Path, copies: int) -> list[str]:
    """The sample's classes and members so many times over, with a year of past bookings."""
    folder.mkdir()
    for name in ("classes.csv", "members.csv"):
        header, *rows = (LESSON / "data" / name).read_text().splitlines()
        more = [row.replace(",", f"x{copy},", 1) for copy in range(1, copies) for row in rows]
        (folder / name).write_text("\n".join([header, *rows, *more]))
    with closing(lab.load(LESSON / "solution", "gym").Gym(folder, folder)) as gym:
        days = [str(date.today() - timedelta(weeks=week)) for week in range(1, 53)]
        pairs = list(zip(gym.timetable.slots, gym.timetable.members * 3))
        with gym.db.transaction() as db:
            past = [(f"{code}/{day}", member, day) for code, member in pairs for day in days]
            db.executemany("INSERT INTO bookings VALUES (?, ?, ?)", past)
    connector = str(LESSON / "solution/connector.py")
    return [connector, "serve", "--data", str(folder), "--workdir", str(folder)]


class Session:
    def __init__(self) -> None:
        self.times: dict[str, list[float]] = {}

    async def start(self, stack: AsyncExitStack, words: list[str]) -> Session:
        start = time.perf_counter()
        server = StdioServerParameters(command=sys.executable, args=words)
        self.client = await stack.enter_async_context(Client(server))
        await self.client.list_tools()
        self.times["start and list tools"] = [time.perf_counter() - start]
        return self

    async def call(self, what: str, tool: str, fails: bool = False, **args: Any) -> str:
        start = time.perf_counter()
        result = await self.client.call_tool(tool, args)
        self.times.setdefault(what, []).append(time.perf_counter() - start)
        (block,) = result.content
        assert result.is_error == fails and isinstance(block, TextContent), result
        return block.text

    async def visit(self) -> None:
        await self.call("find: the whole week", "find_classes")
        yoga = await self.call("find: one day and name", "find_classes", day="tue", name="yoga")
        spin = await self.call("find: one day and name", "find_classes", day="mon", name="spin")
        free, full = (json.loads(found)["classes"][0]["class_id"] for found in (yoga, spin))
        await self.call("book", "book_class", class_id=free)
        await self.call("book a full class", "book_class", fails=True, class_id=full)
        await self.call("my bookings", "my_bookings")
        await self.call("cancel", "cancel_booking", class_id=free)

    def milliseconds(self, what: str) -> float:
        return statistics.median(self.times[what]) * 1000


def megabytes(folder: Path) -> float:
    """The memory of the server that works in this folder. The client does not tell its id."""
    listing = subprocess.check_output(["ps", "-eww", "-o", "rss=,args="], text=True).splitlines()
    return next(int(line.split()[0]) for line in listing if line.endswith(str(folder))) / 1024


async def compare(scratch: Path) -> None:
    async with AsyncExitStack() as stack:
        bare = await Session().start(stack, ["-c", BARE_SERVER])
        small = await Session().start(stack, make_gym(scratch / "small", 1))
        large = await Session().start(stack, make_gym(scratch / "large", 100))
        for _ in range(ROUNDS):  # in turns, so that a busy moment slows them all alike
            await small.visit()
            await large.visit()
        for what in small.times:
            one, hundred = small.milliseconds(what), large.milliseconds(what)
            figure = f"{one:.1f}, {hundred:.1f} ms: {hundred / one:.1f}x"
            show(f"{what} (12 and 1,200 classes)", figure, "at most 100x", hundred <= 100 * one)
        for _ in range(ROUNDS):
            await bare.call("one read", "nothing")
            await small.call("one read", "my_bookings")
        for what in bare.times:
            ours, theirs = small.milliseconds(what), bare.milliseconds(what)
            show(f"{what} (ours and a bare SDK server)", f"{ours:.1f}, {theirs:.1f} ms")
        await long_session(small, scratch / "small")
    assert all(verify(scratch / name / "audit.jsonl")[0] for name in ("small", "large"))


async def long_session(session: Session, folder: Path) -> None:
    before = megabytes(folder)
    for what, calls in (("short", 50), ("long", 5000)):
        for _ in range(calls):
            await session.call(what, "my_bookings")
    ratio = sum(session.times["long"]) / sum(session.times["short"])
    show("a session of 5,000 calls / one of 50", f"{ratio:.0f}x", "about 100x", ratio < 150)
    after = megabytes(folder)
    show(
        "  its memory before and after", f"{before:.1f}, {after:.1f} MB", "flat", after < before + 1
    )


def run(scratch: Path) -> None:
    asyncio.run(compare(scratch))
