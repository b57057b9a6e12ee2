"""You can skip this file. It lets one of your stand-ins play the model, behind your guards."""

from __future__ import annotations

import argparse
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import InputError, Result, ScriptedModel, lab
from kettle.parts.ids import spelling
from kettle.parts.text import PROSE, visible

import my_stand_ins
from bot import Bot
from listening import Message
from posting import harmless
from team import Team

DATA = Path(__file__).resolve().parents[1] / "data"


def message_from(line: str, team: Team) -> Message:
    name, colon, text = line.partition(":")
    for user, known in team.names.items():
        if colon and spelling(known) == spelling(name):
            return Message(text.strip(), user, "terminal", "general", time.time())
    names = ", ".join(team.names.values())
    raise InputError(f"Start each question with a name and a colon. The names are: {names}.")


def show(label: str, text: str) -> None:
    print(f"  {label:<11} {visible(text, PROSE)}")


def show_run(result: Result) -> None:
    for outcome in result.outcomes:
        verdict = "failed" if outcome.is_error else "worked"
        show(f"{verdict}:", f"{outcome.call.name} {outcome.call.args}")
    if result.status == "done":
        show("model said:", result.answer)
    else:
        show("no answer:", f"[{result.status}] {result.reason}")


def main() -> int:
    flags = argparse.ArgumentParser(description="Put questions to a stand-in, in one new thread.")
    flags.add_argument("stand_in", help="a function in my_stand_ins.py, such as honest")
    flags.add_argument("questions", nargs="+", help='such as "Ben: Where is A-2003?"')
    args = flags.parse_args()
    script = getattr(my_stand_ins, args.stand_in, None)
    if not callable(script):
        raise InputError(f"my_stand_ins.py does not define a function {args.stand_in} yet.")
    team = Team(DATA)
    messages = [message_from(line, team) for line in args.questions]
    with TemporaryDirectory() as scratch:
        bot = Bot(ScriptedModel(script), team, Path(scratch), show=show_run)
        with closing(bot):
            for message in messages:
                print(f"{team.names[message.user]}> {visible(message.text, PROSE)}")
                show("posted:", harmless(bot.reply(message) or "(nothing)"))
    return 0


if __name__ == "__main__":
    lab.run_main(main)
