"""The base of a model that adds something to another model, such as a recording of its replies."""

from __future__ import annotations

from .model import Message, Model, Schema, name_of
from .prices import price_for


class ModelWrapper:
    """Has the name, the price and the bound of `model`. A subclass supplies `complete`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.name, self.price = name_of(model), price_for(model)
        self.price_id = getattr(model, "price_id", None)
        self.is_local = getattr(model, "is_local", False)

    def max_input_tokens(self, system: str, messages: list[Message], tools: list[Schema]) -> int:
        """The model's own bound."""
        return self.model.max_input_tokens(system, messages, tools)
