"""Reads an order from CSV or JSON, and refuses all of it if any part is wrong.

You can skip this file. It has nothing for you to write.
"""

from __future__ import annotations

from decimal import Decimal
from typing import Any, NamedTuple

from kettle import InputError
from kettle.jsontext import brief
from kettle.parts.ids import spelling
from kettle.parts.tables import parse_table
from kettle.parts.text import visible
from kettle.parts.webhooks import parse_json
from kettle.schema import violation

MAX_LINES = 200
MAX_ID_BYTES = 64  # with MAX_LINES, this bounds what the model reads, and so what it costs
MAX_QUANTITY = 1_000_000_000
ID = {"type": ["string", "integer"]}
LINE = {
    "type": "object",
    "required": ["product", "quantity"],
    "properties": {"product": ID, "quantity": {"type": "integer"}},
}
ORDER = {
    "type": "object",
    "required": ["order_id", "lines"],
    "properties": {"order_id": ID, "lines": {"type": "array", "items": LINE}},
}
# Shopify and WooCommerce both send an order in this shape, with many more fields.
SHOP_LINE = {
    "type": "object",
    "required": ["quantity"],
    "properties": {"sku": {"type": ["string", "integer", "null"]}, "quantity": {"type": "integer"}},
}
SHOP_ORDER = {
    "type": "object",
    "required": ["id", "line_items"],
    "properties": {"id": ID, "line_items": {"type": "array", "items": SHOP_LINE}},
}


class Order(NamedTuple):
    id: str
    wanted: dict[str, int]  # each product once, in the order of its first line


class Line(NamedTuple):
    place: str  # where to look, if something is wrong with it
    order_id: str
    product: str
    quantity: Decimal


def parse_order(data: bytes, source: str, is_csv: bool) -> Order:
    lines = _csv_lines(data, source) if is_csv else _json_lines(data, source)
    if not 1 <= len(lines) <= MAX_LINES:
        raise InputError(f"{source}: an order has 1 to {MAX_LINES} lines, not {len(lines):,}")
    wanted: dict[str, int] = {}
    first_spelling: dict[str, str] = {}
    for line in lines:
        if problem := _problem(line, lines[0].order_id):
            raise InputError(f"{line.place}: {problem}")
        # 2 and 2 would each fit a shelf of 3. Only their sum shows that the shop is short.
        product = first_spelling.setdefault(spelling(line.product), line.product)
        wanted[product] = wanted.get(product, 0) + int(line.quantity)
    return Order(lines[0].order_id, wanted)


def _csv_lines(data: bytes, source: str) -> list[Line]:
    rows = parse_table(data, source, ("order_id", "product", "quantity"), numbers=["quantity"])
    return [
        Line(f"{source}, line {row.line}", row["order_id"], row["product"], row["quantity"])
        for row in rows
    ]


def _json_lines(data: bytes, source: str) -> list[Line]:
    order = parse_json(data, source)
    if isinstance(order, dict) and "line_items" in order:
        return _shop_lines(order, source)
    if problem := violation(order, ORDER, "order"):
        raise InputError(f"{source}: {problem}")
    order_id = str(order["order_id"]).strip(" ")
    return [
        Line(
            f"{source}, lines[{n}]", order_id, str(x["product"]).strip(" "), Decimal(x["quantity"])
        )
        for n, x in enumerate(order["lines"])
    ]


def _shop_lines(order: dict[str, Any], source: str) -> list[Line]:
    """Only ids and quantities are kept, so the customer's name and address reach no record."""
    if problem := violation(order, SHOP_ORDER, "order"):
        raise InputError(f"{source}: {problem}")
    order_id = str(order["id"]).strip(" ")
    return [
        Line(f"{source}, line_items[{n}]", order_id, _product(item), Decimal(item["quantity"]))
        for n, item in enumerate(order["line_items"])
        if item["quantity"] != 0  # a line that was taken off the order
    ]


def _product(item: dict[str, Any]) -> str:
    """A gift card or a tip has no SKU. It gets a line of its own, and the order is not refused."""
    if sku := str(item.get("sku") or "").strip():
        return sku
    name = visible(" ".join(str(item.get("name") or item.get("title") or "").split()))
    return f"(no SKU) {name}".encode()[:MAX_ID_BYTES].decode(errors="ignore").strip()


def _problem(line: Line, order_id: str) -> str | None:
    for name, text in (("order_id", line.order_id), ("product", line.product)):
        if not text.isprintable():  # a line break would forge a line of stock-check.txt
            return f"{name} {brief(text)} holds a line break or an invisible character"
        if not text:
            return f"{name} is empty"
        if len(text.encode()) > MAX_ID_BYTES:
            return f"{name} {brief(text)} is longer than {MAX_ID_BYTES} bytes"
    if " " in line.order_id:
        return f"order_id {brief(line.order_id)} holds a space"
    if line.order_id != order_id:
        return f"{line.order_id} is a second order; send {order_id} on its own"
    if not 1 <= line.quantity <= MAX_QUANTITY or line.quantity % 1:
        return f"quantity must be a whole number from 1 to a billion, not {line.quantity:.12g}"
    return None
