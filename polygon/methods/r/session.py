"""The R process in which a script's rules are fitted and kept. It lasts as long as its child."""

import atexit
import random
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

from ...tasks.arrays import Array
from ...workers.errors import UNFIT_WORKER, Fault, FaultOfHelper, fault_of_exit
from ...workers.heartbeat import heartbeat
from .process import REnded, RError, RProcess, RWarning, as_doubles, as_texts, with_size
from .program import Program
from .values import as_inputs, as_predictions

_SEEDS = 2**31 - 1  # R's seeds are signed integers.
_CLASSIFY, _REGRESS, _PREDICT = 1, 2, 3  # The tasks, as `serve.R` numbers them.
_sessions: dict[tuple[str, ...], "Session"] = {}


def session_of(program: Program) -> "Session":
    """This process's session for a program, which is started if there is none."""
    key = program.code, *program.versions.values()
    if key not in _sessions or _sessions[key].has_ended:
        _sessions[key] = Session(program)
    return _sessions[key]


class Session:
    """R with one script loaded."""

    def __init__(self, program: Program) -> None:
        self.has_ended = False
        self.forgotten: list[int] = []  # The places of rules that R is to free next.
        self._free_places: list[int] = []
        self._new_places = count(1)
        self._settings = "list()"
        self._texts: list[str] = []  # The layout and the settings that R has.
        try:
            self._process = RProcess("serve")
        except FileNotFoundError:
            raise _unfit("lacks R; install it, with Rscript on the worker's PATH") from None
        atexit.register(self._process.close)
        heartbeat.add_helper(self._process.pid)
        try:
            with self._talking():
                self._check_versions(program)
                self._load(program)
        except RError as error:
            self._end()
            raise RError(f"{error}; if the script reads a data file, name it in files=") from None

    def fit(self, X: Any, y: Array, classes: int, seed: int, settings: str) -> "FittedRule":
        """Call the script's `fit`. `settings` is the R code for a list of them."""
        self._settings = settings
        forgotten = self.forgotten
        self.forgotten = []
        self._free_places += forgotten
        place = self._free_places.pop() if self._free_places else next(self._new_places)
        rule = FittedRule(self, place, classes)
        with self._talking():
            warned = self._request(_CLASSIFY if classes else _REGRESS, place, seed, X, y, forgotten)
        _warn(warned)
        return rule

    def predict(self, place: int, X: Any, classes: int) -> Array:
        # Python's generator is seeded for each prediction, and hands that on to R's.
        seed = random.getrandbits(32)
        with self._talking():
            warned = self._request(_PREDICT, place, seed, X)
            numbers = self._process.numbers()
            is_whole, has_names, axes = numbers[:3].tolist()
            names = self._process.texts() if has_names else []
        _warn(warned)
        start = 3 + int(axes)
        values = numbers[start:].reshape(numbers[3:start].astype(int), order="F")
        return as_predictions(values, bool(is_whole), names, classes)

    def _request(
        self, task: int, place: int, seed: int, X: Any, y: Any = (), forgotten: Sequence[int] = ()
    ) -> list[str]:
        """Send what `serve_request` reads. The texts go only when they have changed."""
        inputs, layout = as_inputs(X)
        texts = [layout, self._settings]
        has_texts = texts != self._texts
        self._texts = texts
        header = [task, place, seed % _SEEDS, *inputs.shape, len(y), len(forgotten), has_texts]
        self._process.send_bare(
            as_doubles(header),
            with_size(as_texts(texts)) if has_texts else b"",
            as_doubles(y),
            as_doubles(forgotten),
            as_doubles(inputs),
        )
        return self._process.outcome()

    def _check_versions(self, program: Program) -> None:
        self._process.send(as_texts(list(program.versions)[1:]))
        self._process.outcome()
        versions = self._process.texts()
        for (name, wanted), found in zip(program.versions.items(), versions, strict=True):
            if found != wanted:
                title = name if name == "R" else f"the R package {name}"
                has = f"has {title} at {found}" if found else f"lacks {title}"
                theirs = f"has {wanted}" if wanted else "lacks it"
                raise _unfit(f"{has}, but this client {theirs}; install the same on both")

    def _load(self, program: Program) -> None:
        self._process.send(
            as_texts(program.files),
            *program.files.values(),
            as_texts(program.aliases),
            as_texts(program.aliases.values()),
        )
        self._process.outcome()  # Its warnings belong to no replicate.

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """After anything but R's own error, the pipes cannot be trusted, so the session ends."""
        try:
            yield
        except RError:
            raise
        except REnded as ended:
            self._end()
            fault = fault_of_exit(ended.code)
            raise FaultOfHelper(Fault(fault.cause, f"R {fault.message}")) from None
        except BaseException:
            self._end()
            raise

    def _end(self) -> None:
        self.has_ended = True
        heartbeat.remove_helper(self._process.pid)
        self._process.close()


class FittedRule:
    """The function of new X that a script's `fit` returned. R keeps it while this lives."""

    def __init__(self, session: Session, place: int, classes: int) -> None:
        self._session = session
        self._place = place
        self._classes = classes

    def __call__(self, X: Any) -> Array:
        return self._session.predict(self._place, X, self._classes)

    def __del__(self) -> None:
        self._session.forgotten.append(self._place)


def _warn(texts: list[str]) -> None:
    for text in texts:
        warnings.warn(text, RWarning, stacklevel=1)


def _unfit(problem: str) -> FaultOfHelper:
    return FaultOfHelper(Fault(UNFIT_WORKER, problem))
