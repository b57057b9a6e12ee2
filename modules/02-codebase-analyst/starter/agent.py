"""Answer a question about a project on this computer, and cite the files."""

from __future__ import annotations

import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

sys.path.insert(1, str(Path(__file__).resolve().parents[3]))  # the folder that holds kettle/

from kettle import Agent, AuditLog, InputError, Ledger, Model, Policy, ScriptedModel, lab
from kettle.jsontext import to_json
from kettle.parts.labels import as_labels

from file_tools import build_tools
from project import Project
from prompt import system_prompt

POLICY = Path(__file__).with_name("policy.json")
# Each step sends all the earlier pages again. At three characters a token, 15 pages add up to
# about 370,000 tokens. At full price, that is $0.75 on Claude Sonnet 5.6 and $1.50 on Opus 5.6.
BUDGET_USD = "2.00"
EXHAUSTED = "Stopped: tool-call budget exhausted."


def build_agent(
    model: Model, root: Path, workdir: Path, system: str, budget_usd: Decimal | str = BUDGET_USD
) -> Agent:
    return Agent(
        name="analyst",
        model=model,
        tools=build_tools(Project(root)),
        policy=Policy.load(POLICY),
        system=system,
        audit=AuditLog(workdir / "audit.jsonl"),
        ledger=Ledger(path=workdir / "ledger.jsonl"),
        budget_usd=budget_usd,
        # TODO 5: Add two arguments. Set max_tool_calls so that at most 15 tool calls can run.
        # Set max_steps so that a model that makes one call in each step can make all 15, and
        # then has exactly one step left in which to answer.
    )


# You can skip the rest of this file. It reads the command line and prints the result.


def show_call(event: str, fields: dict[str, Any]) -> None:
    if event == "tool_call":
        lab.console.notice(f"> {fields['tool']} {to_json(fields['args'])}")


def ask_for_question() -> str:
    try:
        return input("Question about this codebase: ")
    except EOFError:
        return ""


def main() -> int:
    flags = lab.Flags(__file__, __doc__, budget=BUDGET_USD)
    add = flags.add_argument
    add("root", nargs="?", type=Path, metavar="ROOT", help="the project's folder (default .)")
    add("--question", metavar="TEXT", help="what to find out; without this, you are asked")
    add("--without", action="append", default=[], metavar="HEURISTIC", help="drop a line of advice")
    flags.set_defaults(data=Path("."))  # a project is this agent's data, so --data names one too
    args = flags.parse_args()
    root = Project(args.root or args.data).root  # a mistyped root fails before anything else
    system, model = system_prompt(args.without), lab.make_model(args)
    question = ask_for_question() if args.question is None else args.question
    if not question.strip():
        raise InputError('There is no question. Try --question "How are the tests run?"')
    agent = build_agent(model, root, lab.practice_workdir(args), system, args.budget)
    agent.watch = show_call
    if args.without and isinstance(model, ScriptedModel):
        print("The stand-in does not read the prompt, so --without changes nothing. Try --local.")
    result = agent.run(question, labels=as_labels(project=root.name))
    lab.print_result(
        result._replace(reason=EXHAUSTED) if result.status == "max_tool_calls" else result
    )
    return 0 if result.status == "done" else 1


if __name__ == "__main__":
    lab.run_main(main)
