"""Results in which the `observe` of a `[type]` stands for each instance of its class."""

from __future__ import annotations

from . import adapters
from .encode import class_name, opaque
from .results import Results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class ObserveFailed(Exception):
    """Why the `observe` of a type gave nothing."""


class ObservedResults(Results):
    def write_object(self, value: Any) -> str:
        cls: type = type(value)
        adapter = adapters.observer_of(cls)
        if not adapter:
            return super().write_object(value)
        self.ran_code = True
        try:
            observed = adapter.evaluate("observe", value)
        except Exception as error:
            why = f'`observe` of [type."{adapter.name}"] raises {class_name(type(error))}'
            raise ObserveFailed(why) from None
        if adapter.is_built and not adapter.keeps(value, observed):
            return opaque(f"{cls.__name__} that `observe` and `build` do not give back")
        return super().write_object(observed) if type(observed) is cls else self.write(observed)
