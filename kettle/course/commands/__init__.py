"""The commands that need lessons. Each is written like those in kettle/cli/commands."""

NAMES = (
    *("check", "diff", "hint", "init", "list", "quiz", "reset", "restore", "submit"),
    "drill",  # it takes the place of the plain one, and adds lessons to it
    *("grade", "gradescope", "new-module", "samples", "starters", "zip"),
)
