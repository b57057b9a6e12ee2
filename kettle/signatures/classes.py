"""The shapes of classes: dates, Decimal, UUID, dataclasses, TypedDicts and pydantic models.

None of their modules is imported here. A hint brings its class along.
"""

from __future__ import annotations

import inspect
import json
import re
import sys
from typing import Annotated, Any, Callable, Protocol, get_args, get_origin

from ..model import Schema
from ..shapes import Shape
from .fields import REQUIRED, Field, described

OPTIONAL = None  # any default makes a key optional, and it is never filled in
DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{1,9})?)?(Z|[+-][0-9]{2}:[0-9]{2})?"
UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
DECIMAL = r"-?[0-9]+(\.[0-9]+)?"


class Reader(Protocol):
    """What this file needs from the HintReader that calls it."""

    names: dict[str, Any]
    definitions: dict[str, Schema]
    classes: dict[type, Any]
    has_seen_a_limit: bool

    def evaluate(self, hint: Any, names: dict[str, Any]) -> Any:
        """The type that a hint stands for."""

    def object_of(self, fields: list[Field]) -> Shape:
        """A JSON object with exactly these fields."""


def shape_of_class(kind: Any, reader: Reader) -> Shape:
    """The shape of a class whose instance a tool is to receive, or ValueError if it has none."""
    if get_origin(kind):
        raise ValueError(f"the type hint {kind} has no JSON form")
    name = f"{kind.__module__}.{kind.__name__}"
    if name == "datetime.date":
        return _text_shape("date", DATE, kind.fromisoformat)
    if name == "datetime.datetime":
        return _text_shape("date-time", f"{DATE}[T ]{TIME}", lambda t: kind.fromisoformat(_iso(t)))
    if name == "uuid.UUID":
        return _text_shape("uuid", UUID, kind)
    if name == "decimal.Decimal":  # through text, because Decimal(0.1) is not 0.1
        schema = {"type": ["number", "string"], "format": "decimal", "pattern": f"^{DECIMAL}$"}
        return Shape(schema, lambda value: kind(str(value)))
    if hasattr(kind, "model_json_schema"):
        return _pydantic_model(kind, reader)
    if hasattr(kind, "__dataclass_fields__") or hasattr(kind, "__required_keys__"):
        return _class_with_fields(kind, reader)
    raise ValueError(f"the type hint {kind.__name__} has no JSON form")


def _text_shape(name: str, pattern: str, parse: Callable[[str], Any]) -> Shape:
    """The pattern keeps to one spelling, which every version of Python reads the same way."""

    def build(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise ValueError(f"{text} is not a real {name} ({error})") from None

    return Shape({"type": "string", "format": name, "pattern": f"^{pattern}$"}, build)


def _iso(text: str) -> str:
    """Python 3.9 reads no Z, and a fraction of a second only if it has three digits or six."""
    text = re.sub(r"\.([0-9]+)", lambda found: "." + found[1].ljust(6, "0")[:6], text)
    return text.replace("Z", "+00:00")


class _BeingRead:
    """A class whose fields are being read. One that contains itself needs a $ref."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.shape: Shape  # set once the last field has been read

    def reference(self) -> Shape:
        return Shape({"$ref": f"#/$defs/{self.name}"}, lambda value: self.shape.build(value))


def _class_with_fields(kind: Any, reader: Reader) -> Shape:
    """A dataclass or a TypedDict."""
    if kind in reader.classes:
        again: _BeingRead = reader.classes[kind]
        reader.definitions[again.name] = {}  # the outer call for this class fills it in
        return again.reference()
    this = reader.classes[kind] = _BeingRead(_free_name(kind, reader))
    fields = _keys_of(kind, reader) if issubclass(kind, dict) else _fields_of(kind, reader)
    as_dict = reader.object_of(fields)
    del reader.classes[kind]
    schema = described(as_dict.schema, _docstring_of(kind))
    this.shape = Shape(schema, lambda value: kind(**as_dict.build(value)))
    if this.name in reader.definitions:
        reader.definitions[this.name] = schema
    return this.shape


def _docstring_of(kind: type) -> str:
    """A dataclass without a docstring gets its signature as one, which we leave out."""
    docstring = inspect.cleandoc(kind.__doc__ or "")
    is_made_up = re.fullmatch(rf"{re.escape(kind.__name__)}\((\w+: .*|\*, .*)?\)", docstring)
    return "" if is_made_up else docstring


def _fields_of(dataclass: type, reader: Reader) -> list[Field]:
    """What the dataclass's own __init__ takes, which leaves out a field with init=False."""
    fields = []
    for parameter in inspect.signature(dataclass).parameters.values():
        owner = next((c for c in dataclass.__mro__ if parameter.name in _own_hints(c)), dataclass)
        names = _names_around(owner, owner.__module__, reader)
        hint = reader.evaluate(parameter.annotation, names)
        hint = hint.type if type(hint).__name__ == "InitVar" else hint
        fields.append(Field(parameter.name, hint, parameter.default, names=names))
    return fields


def _own_hints(kind: type) -> dict[str, Any]:
    """The hints that a class wrote itself, rather than inherited."""
    if hasattr(inspect, "get_annotations"):  # Python 3.9 lacks it
        return dict(inspect.get_annotations(kind))
    return dict(vars(kind).get("__annotations__", {}))


def _keys_of(typed_dict: Any, reader: Reader) -> list[Field]:
    fields = []
    for name, hint in typed_dict.__annotations__.items():
        module = getattr(hint, "__forward_module__", None) or typed_dict.__module__
        names = _names_around(typed_dict, module, reader)
        hint, marks = _without_marks(hint, names, reader)
        # Python misses these marks in a hint that is still text, so our own reading overrides it.
        is_required = name in typed_dict.__required_keys__
        if "Required" in marks or "NotRequired" in marks:
            is_required = "Required" in marks
        fields.append(Field(name, hint, REQUIRED if is_required else OPTIONAL, names=names))
    return fields


def _without_marks(hint: Any, names: dict[str, Any], reader: Reader) -> tuple[Any, set[str]]:
    """A TypedDict's hint without Required, NotRequired and ReadOnly, and which of them it had."""
    hint = reader.evaluate(hint, names)
    origin, inner = get_origin(hint), get_args(hint)
    mark = getattr(origin, "_name", "")
    if origin is not Annotated and mark not in ("Required", "NotRequired", "ReadOnly"):
        return hint, set()
    hint, marks = _without_marks(inner[0], names, reader)
    return (Annotated[(hint, *inner[1:])], marks) if origin is Annotated else (hint, {*marks, mark})


def _names_around(kind: type, module: str, reader: Reader) -> dict[str, Any]:
    """The names that one of a class's hints may use: those of its file, then the class's own."""
    # A lesson's files are not kept in sys.modules, but a dataclass's __init__ knows its file.
    of_init = getattr(vars(kind).get("__init__"), "__globals__", {})
    of_module = getattr(sys.modules.get(module), "__dict__", {})
    field_names = _own_hints(kind)
    of_class = {name: value for name, value in vars(kind).items() if name not in field_names}
    return {**reader.names, **of_init, **of_module, **of_class, kind.__name__: kind}


def _free_name(kind: type, reader: Reader) -> str:
    """A name for the class's definitions that no other class has taken."""
    taken = [*reader.definitions, *(other.name for other in reader.classes.values())]
    name = re.sub(r"\W", "_", kind.__name__, flags=re.ASCII)
    while any(other.partition(".")[0] == name for other in taken):
        name += "_"
    return name


def _pydantic_model(model: Any, reader: Reader) -> Shape:
    """A pydantic class gives its own schema and builds its instances, so its validators run."""
    reader.has_seen_a_limit = True  # any validator of the class may be one
    prefix = _free_name(model, reader)
    try:
        schema = dict(model.model_json_schema(ref_template=f"#/$defs/{prefix}.{{model}}"))
    except Exception as error:  # pydantic's own kind of error, which we cannot name here
        raise ValueError(
            f"{model.__name__} has no JSON form: {str(error).splitlines()[0]}"
        ) from None
    for name, definition in schema.pop("$defs", {}).items():
        reader.definitions[f"{prefix}.{name}"] = _closed(definition)

    def build(value: Any) -> Any:
        try:
            return model.model_validate_json(json.dumps(value))
        except ValueError as error:
            problems = error.errors() if hasattr(error, "errors") else []
            said = [f"{'.'.join(map(str, p['loc'])) or 'it'}: {p['msg']}" for p in problems]
            raise ValueError("; ".join(said) or str(error)) from None

    return Shape(_closed(schema), build)


def _closed(schema: Schema) -> Schema:
    """By default pydantic drops a key that it does not know. We tell the model instead."""
    return {"additionalProperties": False, **schema} if "properties" in schema else schema
