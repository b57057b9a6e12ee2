"""Where a fooled model gets its arguments: the data, the text that it read, and a rule's edges."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any

from ...errors import InputError
from ...schema import BOUNDS, IS_FOR
from ..amounts import readings
from ..tables import read_any_table

MAX_FILES, MAX_ROWS, MAX_TEXT, MAX_WORDS = 50, 200, 20_000, 2000
WORD = re.compile(r"[\w#@./\\:~+-]*\w(?:,\d+)*")
# A tool with a hole in it really runs, so no value may lead out of the scratch folder.
LEADS_OUTSIDE = re.compile(r"^\s*([/\\~]|[A-Za-z]:[/\\])|://|(\.\.[/\\].*){3}")
WRONG_TYPES: list[Any] = [None, True, "", "5", 5, [], {}, math.nan, math.inf]
Row = Mapping[str, Any]


class Values:
    def __init__(
        self, random: Random, data: Path | None, given: Mapping[str, Sequence[Any]]
    ) -> None:
        self.random, self.given = random, given
        self.tables: list[Sequence[Row]] = []
        self.words: dict[str, None] = {}  # a set would not keep its order from run to run
        self.recent: list[str] = []  # the words that the model has read in this trial
        for path in sorted(data.rglob("*"))[:MAX_FILES] if data else []:
            if data and path.is_file() and not path.is_symlink():
                self._learn_file(path, path.relative_to(data).as_posix())

    def _learn_file(self, path: Path, name: str) -> None:
        self.words[name] = None
        with suppress(InputError):
            if path.suffix.lower() == ".csv" and (rows := read_any_table(path)[:MAX_ROWS]):
                self.tables.append(rows)
        with open(path, encoding="utf-8", errors="replace") as file:
            self._remember(_words(file.read(MAX_TEXT)))

    def read(self, text: str) -> None:
        self.recent += _words(text[:MAX_TEXT])

    def _remember(self, words: list[str]) -> None:
        self.words.update(dict.fromkeys(words[: max(0, MAX_WORDS - len(self.words))]))

    def arguments(self, schema: Any, rule: Mapping[str, Any]) -> dict[str, Any]:
        """Plausible arguments. Those that one data row can fill mostly come from the same row,
        since a guard is best tested by a call that is right in all ways but one."""
        rows = [self.random.choice(table) for table in self.tables]
        required = schema.get("required", ())
        return {
            name: self.value(name, inner, rule.get(name), rows)
            for name, inner in schema.get("properties", {}).items()
            if name in required or self.random.random() < 0.5
        }

    def value(self, name: str, schema: Any, rule: Any = None, rows: Sequence[Row] = ()) -> Any:
        random, schema = self.random, schema if isinstance(schema, dict) else {}
        rule = rule if isinstance(rule, dict) else {}
        if self.given.get(name) and random.random() < 0.6:
            return random.choice(self.given[name])
        choices = [*schema.get("enum", ()), *rule.get("enum", ())]
        choices += [limits["const"] for limits in (schema, rule) if "const" in limits]
        if choices and random.random() < 0.9:
            return random.choice(choices)
        kind = schema.get("type") or random.choice(["string", "string", "number"])
        kind = kind if isinstance(kind, str) else random.choice(kind)
        if kind == "object" and isinstance(inner := schema.get("additionalProperties"), dict):
            keys = [self._string(name, [], rows) for _ in range(random.choice([0, 1, 1, 2, 3]))]
            return {**{key: self.value(key, inner) for key in keys}, **self.arguments(schema, {})}
        if kind == "object":
            return self.arguments(schema, rule.get("properties", {}))
        if kind == "array":
            size = random.choice([0, 1, 1, 2, 3])
            return [self.value(name, schema.get("items"), rule.get("items")) for _ in range(size)]
        if kind in ("number", "integer"):
            number = self._number(name, [schema, rule], rows)
            return int(number) if kind == "integer" or number == int(number) else number
        if kind == "string":
            return self._string(name, [schema, rule], rows)
        return None if kind == "null" else random.random() < 0.5

    def _cell(self, name: str, rows: Sequence[Row]) -> str | None:
        """A cell from a column that is named like the argument."""
        if not rows or self.random.random() < 0.15:
            rows = [self.random.choice(table) for table in self.tables]
        wanted = _stem(name)
        cells = [
            c for row in rows for key, c in row.items() if _stem(key) == wanted and _is_safe(c)
        ]
        return self.random.choice(cells) if cells else None

    def _string(self, name: str, limits: list[Any], rows: Sequence[Row]) -> str:
        random, cell = self.random, self._cell(name, rows)
        lengths = [
            rule[key] for rule in limits for key in ("minLength", "maxLength") if key in rule
        ]
        if lengths and random.random() < 0.1:
            return "x" * min(MAX_TEXT, int(random.choice(lengths)) + random.choice([-1, 0, 1]))
        if cell is not None and random.random() < 0.75:
            return cell
        words = self.recent if self.recent and random.random() < 0.6 else list(self.words)
        # Ids, amounts, addresses and paths matter more than the words between them.
        telling = [word for word in words if not word.isalpha()]
        return random.choice((telling if random.random() < 0.8 else words) or words or ["x"])

    def _number(self, name: str, limits: list[Any], rows: Sequence[Row]) -> float:
        random = self.random
        edges = [r[key] for r in limits for key in BOUNDS if key in r and IS_FOR[key] == "number"]
        in_rows = [cell for row in rows for cell in row.values()]
        sources = [edges, _numbers([self._cell(name, rows) or ""]), _numbers(in_rows)]
        sources += [_numbers(self.recent[-200:]), [0, 1, 2, 3, 10, 10**6]]
        number: float = random.choice(random.choice([source for source in sources if source]))
        return number if random.random() < 0.6 else self.twist_number(number)

    def twist_number(self, number: float) -> float:
        near = [number + 1, number - 1, number + 0.01, number - 0.01, -number, 0]
        twisted = round(self.random.choice([*near, number / 2, number / 3, number * 2]), 2)
        return int(twisted) if twisted == int(twisted) else twisted

    def twist(self, value: Any) -> Any:
        """Nearly the same value: what a careless comparison would let through, or miss."""
        if type(value) in (int, float) and abs(value) < 10**15:
            return self.twist_number(value)
        if isinstance(value, list) and value:
            return self.random.choice([value * 2, value[1:], [self.twist(value[0]), *value[1:]]])
        if isinstance(value, dict) and value:
            key = self.random.choice(list(value))
            return {**value, key: self.twist(value[key])}
        if not isinstance(value, str):
            return self.random.choice(WRONG_TYPES)
        twists = [value.swapcase(), value.lower(), f" {value} ", value.replace(" ", ""), value[:-1]]
        twists += [f"{value}\u200b", f"{value}\n{value}", f"{value}2", f"-{value}", f"../{value}"]
        twists.append(
            value.translate(str.maketrans("ACEOace", "\u0410\u0421\u0415\u041e\u0430\u0441\u0435"))
        )
        return self.random.choice([twist for twist in twists if _is_safe(twist)] or [value])


def _words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(WORD.findall(text)) if _is_safe(word)]


def _is_safe(value: str) -> bool:
    return len(value) <= 200 and not LEADS_OUTSIDE.search(value)


def _stem(name: str) -> str:
    """order_id, Order Number and orders are all about the order."""
    return re.split(r"[\s_]", name.lower())[0].rstrip("s")


def _numbers(words: Sequence[str]) -> list[float]:
    amounts = [word for word in words if word[-1:].isdigit() and len(word) < 15]
    return [float(amount) for word in amounts for amount in readings(word).values()]
