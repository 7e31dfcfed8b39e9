"""`discover`, on real clusters and stores."""

import json

import numpy as np
import pytest
from command_line import polygon_cli, refusal, rows_of, write
from scipy import stats

import polygon
from benchmarks import discovery
from polygon.specs import parse

QUIET = {"progress": False}

# The risk of `coin` is 1/2 everywhere, and that of `halves` is the rate of flips.
WIDE = """
    import numpy as np
    import polygon
    from polygon.tasks import Classification

    SPACE = {f"w{i}": (-1, 1) for i in range(200)}

    class Halves(Classification):
        dim = 1

        def __init__(self, **w):
            self.flip = 0.25 - 0.1 * (w["w7"] - w["w150"])

        def posterior(self, X):
            return np.where(X[:, 0] > 0.5, 1 - self.flip, self.flip)

        def bayes_risk(self, loss):
            return self.flip

    polygon.unit("many", kind="classification", space=SPACE, n=10)(Halves)
    polygon.register("halves", lambda X, y: lambda Z: 1 * (Z[:, 0] > 0.5), kind="classification")
    polygon.register("coin", lambda X, y: lambda Z: np.zeros(len(Z), int), kind="classification")
"""


def flip_at(spec):
    point = polygon.registry.UNITS.pick(spec).value.describe()
    return 0.25 - 0.1 * (point["w7"] - point["w150"])


@pytest.fixture(scope="module")
def quadratic(tmp_path_factory):
    store = tmp_path_factory.mktemp("discovered")
    options = {"family": "wide-mixture", "budget": 3000, "store": store, "workers": 2}
    return polygon.discover("quadratic", ["fisher", "histogram"], **options, **QUIET), options


def test_rows_are_confirmed_margins_with_the_best_first(quadratic):
    found, _ = quadratic
    assert found.rows and found.found.search.details["fits"] <= 3000
    assert [row["margin"] for row in found] == sorted(
        (row["margin"] for row in found), reverse=True
    )
    for row in json.loads(found.format("json")):
        assert (row["method"], row["against"]) == ("quadratic", ["fisher", "histogram"])
        assert 0 < row["lower"] < row["margin"] < row["upper"]
        assert row["margin"] == pytest.approx(min(row["rival_risks"].values()) - row["risk"])
        assert len(row["unit"]) < 100
        assert row["sentence"] in found.format() and row["unit"] in found.format("markdown")


def test_the_figure_has_the_truth_and_each_rule(quadratic):
    found, _ = quadratic
    titles = [axes.get_title(loc="left") for axes in found.plot("found.png").axes]
    assert titles[:2] == ["1. The truth", "quadratic"]
    assert len(titles) == 4 * len(found)


def test_a_repeat_computes_nothing(quadratic):
    found, options = quadratic
    again = polygon.discover("quadratic", ["fisher", "histogram"], **options, **QUIET)
    assert again.rows == found.rows
    last = polygon.status(options["store"])[-1]
    assert (last["state"], last["replicates"]) == ("finished", 0)


def test_a_verdict_and_the_report_cite_it_and_name_the_rivals(quadratic):
    found, options = quadratic
    store = options["store"]
    cited = f"justified on {found[0]['unit']} against fisher, histogram"
    assert [row["verdict"] for row in polygon.overall(store)] == [cited]
    assert cited in polygon.overall(store).format()

    methods = ["quadratic", "fisher", "majority"]
    polygon.run("model-b:g=0.5", methods, replicates=4, store=store, **QUIET)
    verdicts = {row["method"]: row["verdict"] for row in polygon.overall(store)}
    assert verdicts["quadratic"] == f"{cited} (not tried against majority)"
    assert "justified" not in verdicts["fisher"]
    page = polygon.report(store).read_text()
    assert cited in page
    assert found[0]["sentence"] in page


@pytest.mark.slow
def test_the_same_bits_with_another_number_of_workers(quadratic):
    found, options = quadratic
    options = options | {"store": "other", "workers": 1}
    assert (
        polygon.discover("quadratic", ["fisher", "histogram"], **options, **QUIET).rows
        == found.rows
    )


@pytest.mark.slow
def test_other_commands_take_the_unit_in_a_new_process_and_an_empty_store(quadratic):
    row = quadratic[0][0]
    unit = ["--unit", row["unit"]]
    methods = ["--method", "quadratic", "--method", row["best_rival"]]
    board = rows_of("run", *unit, *methods, "--sizes", "50,100", "--replicates", 400, "--seed", 9)
    assert len(board) == 4
    summary = rows_of("summary", "--unit", f"{row['unit']},n=100", "--against", "quadratic")
    (rival,) = [cell for cell in summary if cell["method"] == row["best_rival"]]
    assert row["lower"] - 4 * rival["se"] < rival["mean"] < row["upper"] + 4 * rival["se"]
    for command in ("leaderboard", "summary", "profile"):
        lines = polygon_cli(command, *unit).stdout.splitlines()
        assert max(map(len, lines)) < 250, command
    polygon_cli("sample", *unit, "--output", "sample.parquet")


@pytest.mark.slow
def test_a_users_unit_of_200_parameters():
    polygon.load(write("many.py", WIDE))
    found = polygon.discover("halves", "coin", family="many", budget=14_000, **QUIET)
    assert len(found) == 1  # There is one peak.
    row = found[0]
    assert (
        row["margin"] == pytest.approx(0.5 - flip_at(row["unit"]), abs=0.01)
        and row["margin"] > 0.38
    )
    assert "w7 = " in row["sentence"] and "w150 = " in row["sentence"]
    assert parse(row["unit"])[1].keys() == {"at", "w7", "w150"}

    board = polygon.run("many", "coin", precision=0.02, **QUIET)
    (score,) = board.records
    assert score.score == pytest.approx(0.5 - flip_at(score.details["at"])) and score.score > 0.35
    assert (score.upper, score.rank) == (np.inf, None)
    assert "The score is a lower bound" in repr(board)
    assert polygon.summary(units="many")[0]["mean"] == pytest.approx(0.5)
    assert "lower bound" in repr(polygon.run("many", "halves", replicates=2, **QUIET))
    assert polygon.report().exists()
    with pytest.raises(polygon.InputError, match="too many parameters for `compare`"):
        polygon.compare("coin", "halves", "many")

    # Neither a method's own edit nor a rival's leaves the verdict standing.
    assert "justified" in polygon.overall()[0]["verdict"]
    polygon.register(
        "coin", lambda X, y: lambda Z: 1 * (Z[:, 0] > 0.5), kind="classification", replace=True
    )
    polygon.run("model-b:g=0.1", ["coin", "halves"], replicates=2, **QUIET)
    assert not any("justified" in row["verdict"] for row in polygon.overall())


@pytest.mark.slow
def test_a_simulator_on_part_of_which_a_rival_fails():
    def shifted(n, rng, gap, scale):
        y = rng.integers(2, size=n)
        return scale * (rng.normal(size=(n, 3)) + gap * y[:, None] * [0, 1, 1]), y

    def touchy(X, y):
        if X.std(0).min() > 20:
            raise OverflowError("too large")
        return lambda new: np.zeros(len(new), int)

    space = {"gap": (0, 2), "scale": [1, 100]}
    polygon.simulator("shifted", kind="classification", space=space, n=40, points=200)(shifted)
    polygon.register("touchy", touchy, kind="classification")
    found = polygon.discover("fisher", "touchy", family="shifted", budget=600, **QUIET)
    point = parse(found[0]["unit"])[1]
    assert point["scale"] == 1 and point["gap"] > 1.2
    assert found[0]["upper"] < 0.52 - stats.norm.cdf(-point["gap"] / 2**0.5) + 0.08
    assert not found.failed and found.failures[0]["params"]["scale"] == 100
    assert "touchy failed at" in repr(found) and "OverflowError" in repr(found)
    assert [found.plot().axes[0].get_xlabel(), found.plot().axes[0].get_ylabel()] == ["x2", "x3"]

    broken = polygon.discover("fisher", "touchy", family="shifted:scale=100", budget=600, **QUIET)
    assert broken.failed and not broken.rows and "OverflowError" in repr(broken)
    assert "register touchy with a fallback" in " ".join(repr(broken).split())


@pytest.mark.slow
def test_the_command_says_when_nothing_is_found():
    words = ["discover", "ols", "--against", "ols", "--dim", 3, "--n", 20, "--budget", 400]
    done = polygon_cli(*words, "--format", "json", "--plot", "nothing.png")
    assert json.loads(done.stdout) == []
    assert "Nothing found" in done.stderr and "One may exist all the same" in done.stderr
    assert polygon.overall().rows == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "ols"}, "is for regression"),
        ({"against": []}, "names no rival"),
        ({"family": "wide-mixtur"}, "did you mean 'wide-mixture'"),
        ({"family": ["wide-tree", "model-b:loss=brier"]}, "different losses"),
        ({"family": "cells", "dim": 3}, "no setting 'dim'"),
        ({"n": 1}, "n must be"),
        ({"budget": 50}, "fits or more"),
    ],
)
def test_bad_requests_are_refused_before_a_store_is_made(options, message, tmp_path):
    with pytest.raises(polygon.InputError, match=message):
        polygon.discover("tree", **options)
    assert not list(tmp_path.iterdir())


def test_families_whose_distributions_are_described_alike_are_all_shown():
    families = ["model-b:g=0.05,n=40", "model-b:g=0.1,n=60"]
    found = polygon.discover("tree", "majority", family=families, budget=800, workers=1, **QUIET)
    assert sorted(row["n"] for row in found) == [40, 60]
    assert "40 or 60 rows" in found.format("latex")


def test_the_command_refuses_an_unknown_method():
    assert "did you mean 'tree'" in refusal("discover", "tre")


@pytest.mark.parametrize(("method", "rival"), [("jittered", "jittered-copy"), ("shifted", "mean")])
def test_no_margin_is_found_where_there_is_none(method, rival):
    discovery.register_methods()
    outcomes = [discovery.finalists(method, [rival], seed, 400)[0][1] for seed in range(3)]
    assert sum(outcome.is_above_zero for outcome in outcomes) <= 1


@pytest.mark.slow
def test_a_planted_weakness_that_the_catalogue_does_not_show_is_found():
    discovery.register_methods()
    assert discovery.trapped_in_catalogue(samples=2) == 0
    family = "wide-mixture:points=32"
    searches = (
        discovery.finalists("planted", ["plain"], seed, 3000, family, loses=True) for seed in (0, 1)
    )
    assert any(own[0][1].lower > 0.3 for own in searches)


def test_the_confirmation_uses_no_sample_of_the_search_and_keeps_the_budget():
    needs = []

    def answer(need):
        needs.append(need)
        return {
            "excess": np.random.default_rng(len(needs)).random(need.replicates - need.first)
        } | {
            name: np.full(need.replicates - need.first, 0.5)
            for name in ("risk", "bayes_risk", "worst_risk")
        }

    rivals = ["fisher", "quadratic", "histogram", "majority", "tree:leaves=2", "tree:leaves=3"]
    discovery.finalists("tree", rivals, 0, 7000, answer=answer)
    fresh = [need for need in needs if need.series.measure == "risk"]
    searched = [need for need in needs if need.series.measure != "risk"]
    assert min(need.first for need in fresh) >= max(need.replicates for need in searched)
    assert 6900 < sum(need.replicates - need.first for need in needs) <= 7000
    assert sum(need.replicates - need.first for need in fresh) >= 7000 / 5
