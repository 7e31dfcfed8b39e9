"""The random generator that a simulator is handed."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Rng(np.random.Generator):
    """A NumPy `Generator` that also serves as a `RandomState`, the only kind scikit-learn takes."""

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # `isinstance` accepts this as well as the real type.
        return np.random.RandomState

    def __getattr__(self, name: str) -> Any:
        """The older methods, such as `randint`, which draw from the same bits."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.random.RandomState(self._bit_generator), name)


class Request(NamedTuple):
    """One call of a generator's method."""

    shape: tuple[int, ...]
    start: list[Any]  # The first few values that it gave.

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))


class RecordingRng(Rng):
    """It lists what is drawn from it."""

    def __init__(self, bits: np.random.BitGenerator) -> None:
        super().__init__(bits)
        self._requests: list[Request] = []
        self._busy = False

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        return found if name.startswith("_") else self._recorded(found)

    def __getattr__(self, name: str) -> Any:
        return self._recorded(super().__getattr__(name))

    def _recorded(self, method: Any) -> Callable[..., Any] | Any:
        if not callable(method):  # Whatever is drawn from the bits themselves is out of sight.
            if not self._busy:
                self._requests.append(Request((), []))
            return method

        def call(*arguments: Any, **named: Any) -> Any:
            if self._busy:  # One of NumPy's methods is calling another.
                return method(*arguments, **named)
            self._busy = True
            try:
                result = method(*arguments, **named)
            finally:
                self._busy = False
            if result is None:  # A shuffle, in place.
                shuffled = [*arguments, *named.values(), ()][0]
                self._requests.append(Request(np.shape(shuffled)[:1], []))
            else:
                values = np.asarray(result)
                self._requests.append(Request(values.shape, values.flat[:4].tolist()))
            return result

        return call


def requests_to(rng: RecordingRng) -> list[Request]:
    return rng._requests
