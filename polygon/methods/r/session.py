"""The R process in which a script's rules are fitted and kept. It lasts as long as its child."""

import atexit
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from ...tasks.arrays import Array
from ...workers.errors import UNFIT_WORKER, Fault, FaultOfHelper, fault_of_exit
from ...workers.heartbeat import heartbeat
from .process import REnded, RError, RProcess, RWarning, as_doubles, as_texts
from .program import Program
from .values import as_inputs, as_predictions

_SEEDS = 2**31 - 1  # R's seeds are signed integers.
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
        self.forgotten: list[str] = []  # Rules that R is to free with the next request.
        self._numbers = count()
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
        name = str(next(self._numbers))
        with self._talking():
            task = "classification" if classes else "regression"
            warned = self._request(task, name, seed, X, y, settings)
        rule = FittedRule(self, name, classes)
        _warn(warned)
        return rule

    def predict(self, rule: str, X: Any, classes: int) -> Array:
        # Python's generator is seeded for each prediction, and hands that on to R's.
        seed = random.getrandbits(32)
        with self._talking():
            warned = self._request("predict", rule, seed, X)
            kind, *names = self._process.texts()
            shape = self._process.numbers().astype(int)
            values = self._process.numbers().reshape(shape, order="F")
        _warn(warned)
        return as_predictions(values, kind == "whole", names, classes)

    def _request(
        self, task: str, rule: str, seed: int, X: Any, y: Any = (), settings: str = ""
    ) -> list[str]:
        inputs, layout = as_inputs(X)
        forgotten = self.forgotten
        self.forgotten = []
        self._process.send(
            as_texts([task, rule, layout, settings, *forgotten]),
            as_doubles([seed % _SEEDS, len(inputs)]) + as_doubles(y),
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

    def __init__(self, session: Session, name: str, classes: int) -> None:
        self._session = session
        self._name = name
        self._classes = classes

    def __call__(self, X: Any) -> Array:
        return self._session.predict(self._name, X, self._classes)

    def __del__(self) -> None:
        self._session.forgotten.append(self._name)


def _warn(texts: list[str]) -> None:
    for text in texts:
        warnings.warn(text, RWarning, stacklevel=1)


def _unfit(problem: str) -> FaultOfHelper:
    return FaultOfHelper(Fault(UNFIT_WORKER, problem))
