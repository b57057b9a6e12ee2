"""Print what the model is sent: the messages of one ticket, or the descriptions of the tools.

You can skip this file. It runs kettle's own loop, so it works before you have written yours.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, InputError, Policy, ScriptedModel, lab

from order_tools import build_tools
from store import Store

LESSON = Path(__file__).resolve().parents[1]
ALLOW = {"action": "allow", "reason": "This run uses made-up data and a scratch folder."}


def main() -> int:
    flags = argparse.ArgumentParser(description="Print what the model is sent for one ticket.")
    flags.add_argument("ticket", metavar="TICKET", help="such as T-009")
    flags.add_argument("--tools", action="store_true", help="print the tools, not the messages")
    args = flags.parse_args()
    store = Store(LESSON / "data")
    ticket = store.ticket(args.ticket)
    if ticket is None:
        raise InputError(f"{store.tickets_file}: there is no ticket {args.ticket}")
    with TemporaryDirectory() as scratch:  # so that looking at a ticket does not escalate it
        tools = build_tools(store, ticket, Path(scratch))
        if args.tools:
            print(json.dumps(tools.schemas(), indent=2))
            return 0
        model = ScriptedModel(lab.load(LESSON, "stand_in").script)
        policy = Policy({"tools": {"lookup_order": ALLOW, "escalate": ALLOW}})
        print(json.dumps(Agent(model, tools, policy).run(ticket["text"]).messages, indent=2))
    return 0


if __name__ == "__main__":
    lab.run_main(main)
