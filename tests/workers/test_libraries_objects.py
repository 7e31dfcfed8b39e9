"""What researchers' code refers to: it travels, and has one version until it is edited."""

import json
import os
import subprocess
import sys
import textwrap
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

# Each case defines `f`, and has one edit, written «before|after», that changes what `f` returns.
CASES = {
    "named_distribution": """
        from scipy.stats import «norm|logistic» as law
        def f(): return law.cdf(1)
    """,
    "frozen_distribution": """
        from scipy import stats
        law = stats.gamma(2, scale=«1|2»)
        def f(): return law.rvs(), law.ppf(0.3), law.mean(), law.entropy()
    """,
    "tabulated_distribution": """
        from scipy import stats
        law = stats.rv_discrete(values=([0, «1|2»], [0.5, 0.5]))
        def f(): return law.rvs(9), law.mean()
    """,
    "multivariate_distribution": """
        from scipy import stats
        law = stats.multivariate_normal([0, 0], [[«1|2», 0], [0, 1]])
        def f(): return law.rvs(), law.pdf([0, 1]), law.cov
    """,
    "random_variable": """
        from scipy import stats
        law = stats.Normal(mu=«0.0|1.0», sigma=2.0)
        def f(): return law.mean(), law.variance(), law.cdf(1)
    """,
    "own_distribution": """
        from scipy import stats
        class Ramp(stats.rv_continuous):
            def _cdf(self, x): return x ** «2|3»
        law = Ramp(a=0, b=1)()
        def f(): return law.rvs(), law.cdf(0.5)
    """,
    "search": """
        from scipy.stats import loguniform
        from sklearn.base import clone
        from sklearn.linear_model import Ridge
        from sklearn.model_selection import KFold, RandomizedSearchCV
        space = {"alpha": loguniform(0.1, «10|20»)}
        search = RandomizedSearchCV(Ridge(), space, n_iter=2, cv=KFold(2))
        def f(): return clone(search).fit([[0], [1], [2], [4]], [0, 1, 2, 3]).best_params_
    """,
    "extra_attribute": """
        from sklearn.svm import SVC
        model = SVC()
        model.threshold = «1|2»
        def f(): return model.threshold
    """,
    "nested_setting": """
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import SVC
        model = make_pipeline(SVC(«|gamma=1»))
        def f(): return model[0].gamma
    """,
    "setting_of_another_type": """
        from sklearn.ensemble import RandomForestRegressor
        model = RandomForestRegressor(max_features=«1.0|1»)
        def f(): return model.max_features
    """,
    "own_estimator": """
        from sklearn.linear_model import Ridge
        from sklearn.base import TransformerMixin
        class Mine(TransformerMixin, Ridge):
            def fit(self, X, y, weights=None): return super().fit(X, y)
            def transform(self, X): return X
        model = Mine(alpha=«1.0|2.0»)
        def f(): return model.alpha
    """,
    "fitted": """
        from sklearn.ensemble import HistGradientBoostingRegressor as Boosting
        from sklearn.neighbors import KNeighborsRegressor
        from sklearn.tree import DecisionTreeRegressor
        X, y = [[0], [1], [2], [3]], [«0|5», 1, 2, 3]
        models = Boosting(random_state=0), DecisionTreeRegressor(), KNeighborsRegressor(1)
        models = [model.fit(X, y) for model in models]
        def f(): return [model.predict(X) for model in models]
    """,
    "decorator_of_a_library": """
        import numpy as np
        @np.errstate(divide="«ignore|raise»")
        def f(): return np.geterr()
    """,
    "boosters": """
        from lightgbm import LGBMRegressor
        from xgboost import XGBRegressor
        models = LGBMRegressor(extra_trees=«True|False»), XGBRegressor(max_depth=2)
        def f(): return models[0].get_params()["extra_trees"]
    """,
    "ufunc": """
        from scipy.special import «expit|erf» as link
        def f(): return link(1)
    """,
    "namesakes": """
        from «numpy|numpy.ma» import sqrt
        def f(): return sqrt([4.0])
    """,
    "global_generators": """
        from random import choice, random
        from numpy.random import «permutation|rand» as draw
        def f(): return draw(9), choice(range(99)), random()
    """,
    "own_generators": """
        import random
        import numpy as np
        a, b, c = np.random.default_rng(), np.random.RandomState(), random.Random()
        normal = np.random.default_rng().normal
        def f(): return a.random(«1|2»), a.spawn(1)[0].random(), b.randn(), c.random(), normal()
    """,
    "vectorized": """
        import numpy as np
        g = np.vectorize(lambda x: x + «1|2», otypes=[float])
        def f(): return g([1, 2])
    """,
    "numba_signature": """
        import numba
        @numba.njit("«i8|f8»(f8)")
        def g(x): return x + 0.5
        def f(): return g(1.0)
    """,
    "numba_vectorize": """
        import numba
        @numba.vectorize
        def lazy(x): return x + 1
        @numba.vectorize(["«i8|f8»(f8)"])
        def eager(x): return x + 0.5
        def f(): return lazy(1), eager(1.0)
    """,
    "numba_guvectorize": """
        import numba
        import numpy as np
        @numba.guvectorize(["f8[:], f8[:]"], "(n)->(n)")
        def g(x, out): out[:] = x + «1|2»
        def f(): return g(np.ones(2))
    """,
    "special_method": """
        class Constant:
            def __call__(self): return «1|2»
        class Rule:
            __slots__ = ("level",)
            __call__ = Constant()
        def f(): return Rule()()
    """,
    "single_dispatch": """
        from functools import singledispatch
        @singledispatch
        def g(x): return 0
        @g.register
        def _(x: int): return «1|2»
        @g.register(list)
        def _(x): return g(x[0])
        def f(): return g([1]), g("a")
    """,
    "set_of_enums": """
        import enum
        class Kind(enum.Enum):
            A = «1|5»
            B = 2
            C = enum.auto()
            def double(self): return 2 * self.value
        class Bits(enum.IntFlag):
            X = 1
            Y = 2
        KINDS = {Kind.A, Kind.B, Kind.C}
        def f(): return sorted(k.double() for k in KINDS), int(Bits.X | Bits.Y)
    """,
    "named_tuple": """
        from typing import NamedTuple
        class Pair(NamedTuple):
            left: int
            right: "int | None" = «1|2»
            def total(self): return self.left + self.right
        def f(): return Pair(1).total(), Pair(1)._replace(left=2)._asdict()
    """,
    "data_class": """
        import dataclasses, functools, typing
        T = typing.TypeVar("T")
        class Sized(typing.Protocol):
            def size(self): ...
        @dataclasses.dataclass(frozen=True, order=True)
        class Box(Sized, typing.Generic[T]):
            side: int = dataclasses.field(default=«1|2»)
            @functools.cached_property
            def area(self):
                return self.side ** 2
        box = Box()
        def f(): return box.area, Box(0) < box
    """,
    "standard_library": """
        import collections, functools, math, operator, pathlib, re
        from os import environ
        things = (
            functools.partial(operator.add, «1|2»), re.compile("a", re.I), math.exp, range(3),
            collections.defaultdict(list), collections.OrderedDict(a=1), pathlib.Path("a/b"),
        )
        def f(): return things[0](1), f"{1.5:>{4}}", "NOT SET" in environ
    """,
    "order": """
        WEIGHTS = «{"a": 1, "b": 2}|{"b": 2, "a": 1}»
        def f(): return list(WEIGHTS.values())
    """,
    "lambdas_on_a_line": """
        g, f, h = (lambda: 0), (lambda: (lambda: «1|0»)()), (lambda: 2)
    """,
    "beside_the_code": """
        from pathlib import Path
        DATA = Path(__file__).parent / "«a|b».csv"
        def f(): return DATA.name, Path(__file__).suffix
    """,
    "logger": """
        import logging
        log = logging.getLogger(__name__)
        def f(): return log.debug("fitting"), «1|2»
    """,
    "arrays": """
        import numpy as np
        things = np.arange(6.0).reshape(2, 3).T, np.array(["a", "«b|c»"]), np.float32(2), np.int8
        def f(): return things
    """,
    "sparse": """
        from scipy import sparse
        matrix = sparse.csr_array(([1, «2|3»], [1, 0], [0, 2]))
        def f(): return matrix.max(), matrix.sum()
    """,
    "pandas": """
        import pandas as pd
        frame = pd.DataFrame({"a": [1.0, 2.0], "b": ["x", None], "t": pd.to_datetime(["2020"] * 2)})
        frame["c"] = pd.Categorical(["u", "«v|w»"])
        frame["d"] = pd.array([1, None], dtype="Int64")
        def f(): return frame.loc[1, "c"], frame.to_numpy().shape, frame.index.is_unique
    """,
    "polars": """
        import polars as pl
        frame = pl.DataFrame({"a": [1, «2|3»], "b": ["x", "y"]})
        def f(): return frame["a"].sum()
    """,
    "torch": """
        import torch
        from torch import nn, relu
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.layers = nn.Sequential(nn.Linear(2, 1), nn.Dropout(0.1))
            def forward(self, x): return self.layers(relu(x))
        torch.manual_seed(«0|1»)
        net, x, own = Net(), torch.ones(3, 2).T[:, :2], torch.Generator()
        def f(): return net(x).tolist(), torch.rand(1, generator=own).item()
    """,
}
if not find_spec("torch"):
    del CASES["torch"]

SURVEY = """
    import importlib, json, pathlib, sys
    from polygon.workers.fingerprint import code_digest
    from polygon.workers.randomness import seed_everything
    from polygon.workers.shipping import pack, unpacked

    found = {}
    for name in sys.argv[1:]:
        f = importlib.import_module("case_" + name).f
        shipment = pack(f)
        pathlib.Path(name + ".shipment").write_bytes(shipment.payload)
        with unpacked(shipment) as (copy,):
            seed_everything(1)
            answer = repr(copy())
        seed_everything(1)
        found[name] = {"code": shipment.code, "answer": answer, "original": repr(f())}
        found[name]["used"] = code_digest(f)
        pack(f)
    print(json.dumps(found))
"""
WORKER = """
    import json, pathlib, sys
    from polygon.workers.randomness import seed_everything
    from polygon.workers.shipping import unpack

    found = {}
    for file in map(pathlib.Path, sys.argv[1:]):
        f = unpack(file.read_bytes())
        seed_everything(1)
        found[file.stem] = repr(f())
    print(json.dumps(found))
"""


def source(text, edited):
    start, _, rest = textwrap.dedent(text).partition("«")
    choices, _, end = rest.partition("»")
    return start + choices.split("|")[edited] + end


def run(script, arguments, folder, hash_seed):
    command = [sys.executable, "-c", textwrap.dedent(script), *arguments]
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def surveys(tmp_path_factory):
    """Every case's digest and answer: as it is, in another place and order, edited, and shipped."""

    def survey(names, hash_seed, edited=False, heading=""):
        folder = tmp_path_factory.mktemp("cases")
        for name, text in CASES.items():
            Path(folder, f"case_{name}.py").write_text(heading + source(text, edited))
        return folder, run(SURVEY, names, folder, hash_seed)

    folder, first = survey(list(CASES), 1)
    shipments = sorted(folder.glob("*.shipment"))
    return {
        "first": first,
        "again": survey(list(reversed(CASES)), 2, heading="# A comment.\n")[1],
        "edited": survey(list(CASES), 1, edited=True)[1],
        "shipped": run(WORKER, shipments, tmp_path_factory.mktemp("worker"), 3),
    }


def column(survey, key):
    return {name: found[key] for name, found in survey.items()}


def test_objects_have_one_version_until_edited_and_one_answer_wherever_they_run(surveys):
    codes = column(surveys["first"], "code")
    answers = column(surveys["first"], "answer")
    assert column(surveys["again"], "code") == codes
    assert column(surveys["first"], "used") == codes
    assert column(surveys["again"], "answer") == answers
    assert surveys["shipped"] == answers
    unlike = {name for name, _ in column(surveys["first"], "original").items() ^ answers.items()}
    assert unlike <= {"own_generators", "torch"}  # Only the copies of generators are seeded.
    assert not column(surveys["edited"], "answer").items() & answers.items()
    assert not column(surveys["edited"], "code").items() & codes.items()
    assert {name: codes[name] for name in PINNED} == PINNED


# Users' stores hold such digests. If one changes with Python, a library or an edit to Polygon,
# then their units would lose their scores: mend the digest, rather than this table.
PINNED = {
    "named_distribution": "7d2ca01a6ffb0553",
    "frozen_distribution": "8e71dbf4386f8a84",
    "multivariate_distribution": "592039a1c44556bc",
    "search": "442ebc6b834ce897",
    "nested_setting": "c42cb83ed8624d83",
    "own_estimator": "608cb7318ae84c67",
    "ufunc": "7507db7aa15be719",
    "global_generators": "5cbf314e1c2569b8",
    "numba_signature": "6856c29fcfd78e5b",
    "single_dispatch": "3df43468796afb61",
    "set_of_enums": "919b087c42b45730",
    "named_tuple": "7cff64509328b42e",
    "data_class": "745cd4ee5b101ead",
    "standard_library": "17845fb131b1d464",
    "lambdas_on_a_line": "41daf892b4cb6a71",
    "beside_the_code": "02fb9466042eff19",
    "arrays": "fbc9695f34346737",
}
