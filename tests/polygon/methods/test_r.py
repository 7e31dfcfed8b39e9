"""Methods in R, against R run directly and against scikit-learn."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from command_line import polygon_cli, refusal, rows_of, write
from processes import all_end
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import polygon
from polygon.methods.r.process import RError, RWarning
from polygon.methods.r.session import session_of
from polygon.registry import METHODS, UNITS
from polygon.studies.selection import pick_methods
from polygon.tasks.space import grid

pytestmark = pytest.mark.slow

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")

LDA = """
    library(MASS)
    fit <- function(X, y) {
      model <- lda(X, y)
      function(new) predict(model, new)$posterior
    }
"""
RPART = """
    fit <- function(X, y, cp = 0.01, min.split = 20, depth = ncol(X) + 3) {
      control <- rpart::rpart.control(cp = cp, minsplit = min.split, maxdepth = depth)
      model <- rpart::rpart(y ~ ., data.frame(X, y = factor(y)), control = control)
      function(new) predict(model, data.frame(new), type = "class")
    }
"""
RANGER = """
    fit <- function(X, y, num.trees = 10) {
      model <- ranger::ranger(x = X, y = y, num.trees = num.trees)
      function(new) predict(model, new)$predictions
    }
"""
CONSTANT = "fit <- function(X, y, level = {level}) function(new) rep(level, nrow(new))"


def register(name, code, kind="classification", **options):
    polygon.register(name, polygon.RScript(write(f"{name}.R", code)), kind=kind, **options)


def register_zero():
    """A unit on which a method that always predicts c scores c^2."""
    polygon.unit("zero", kind="regression", dim=1)(lambda X: 0 * X[:, 0])


def samples_of(spec, replicates=3):
    unit = UNITS.pick(spec).value
    (point,) = grid(unit.space)
    return unit.draw(unit.distribution(point), point, 0, range(replicates)).samples


def predictions(method, samples):
    return METHODS.pick(method).value.fit(samples).predict(samples.X)


def directly(script, samples, index, settings=""):
    """What R itself predicts for a sample, with no Polygon between."""
    samples.X[index].T.tofile("X.bin")
    samples.y[index].astype(float).tofile("y.bin")
    program = f"""
        source("{script}")
        y <- readBin("y.bin", "double", 1e6)
        X <- matrix(readBin("X.bin", "double", 1e6), length(y))
        colnames(X) <- paste0("x", 1:ncol(X))
        set.seed({samples.seeds[index] % (2**31 - 1)})
        predicted <- fit(X, y{settings})(X)
        if (is.factor(predicted)) predicted <- as.numeric(as.character(predicted))
        writeBin(predicted, "out.bin")
    """
    subprocess.run(["Rscript", write("direct.R", program)], check=True)
    return np.fromfile("out.bin")


@needs_r
def test_rpart_and_a_seeded_ranger_predict_as_in_r_itself():
    register("rpart", RPART)
    register("ranger", RANGER, "regression")
    classes = samples_of("random-tree:classes=3,noise=0.3")
    given = predictions("rpart:cp=0.001,min.split=4", classes)
    assert np.array_equal(given[2], directly("rpart.R", classes, 2, ", cp = 0.001, min.split = 4"))
    assert not np.array_equal(given, predictions("rpart", classes))
    numbers = samples_of("fried:noise=1")
    assert np.array_equal(predictions("ranger", numbers)[1], directly("ranger.R", numbers, 1))


@needs_r
def test_lda_scores_as_scikit_learns_does():
    register("mass", LDA)

    @polygon.register("sklearn", kind="classification")
    def unbiased_lda(X, y):
        """MASS divides the scatter by n - K, so scikit-learn's scores are scaled to that."""
        model = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y)
        priors = np.log(model.priors_)
        share = 1 - 3 / len(y)

        def predict(new):
            odds = np.exp((model.decision_function(new) - priors) * share + priors)
            return odds / odds.sum(1, keepdims=True)

        return predict

    polygon.unit("blobs", kind="classification", loss="brier")(
        lambda: polygon.tasks.GaussianMixture([[0, 0], [2, 0], [0, 2]])
    )
    mass, sklearn = polygon.run("blobs", ["mass", "sklearn"], replicates=10).records
    assert mass.status == "ok" and mass.score == pytest.approx(sklearn.score, rel=1e-9)


@needs_r
@pytest.mark.parametrize(
    "answer",
    [
        "ones",
        "as.integer(ones)",
        "as.character(as.integer(ones))",
        "factor(as.integer(ones), levels = c(1, 0))",
        "0.1 + 0.8 * ones",
        "cbind(`1` = ones + 0, `0` = 1 - ones)",
        "data.frame(`1` = ones + 0, `0` = 1 - ones)",
        "cbind(`0` = 0.9 - 0.8 * ones)",
        "cbind(1 - ones, ones)",
    ],
)
def test_each_form_of_prediction(answer):
    code = f"fit <- function(X, y) function(new) {{ ones <- new[, 'x1'] > 0.5; {answer} }}"
    register("mine", code)
    samples = samples_of("model-b:g=0.2")
    assert np.array_equal(predictions("mine", samples), samples.X[..., 0] > 0.5)


@needs_r
def test_errors_and_warnings_are_in_rs_words_and_r_goes_on():
    code = """
        check <- function(level) if (level > 1) stop("the level is ", level, ", été")
        fit <- function(X, y, level = 0) {
          check(level)
          if (level == 1) warning("did not converge")
          if (level == -1) return(function(new) list(class = 1, posterior = 2))
          function(new) rep(level, nrow(new))
        }
    """
    register("mine", code, "regression")
    samples = samples_of("fried:noise=1")
    with pytest.raises(RError, match=r"Error in check\(level\): the level is 2, été") as raised:
        predictions("mine:level=2", samples)
    assert "fit(X, y, level = 2)\n  check(level)" in raised.value.__notes__[0]
    with pytest.raises(RError, match=r"not list \(class, posterior\)"):
        predictions("mine:level=-1", samples)
    with pytest.warns(RWarning, match="did not converge"):
        assert (predictions("mine:level=1", samples) == 1).all()


@needs_r
def test_a_data_frame_arrives_with_its_factors_and_gaps():
    code = """
        fit <- function(X, y) {
          stopifnot(identical(X, data.frame(
            `age (y)` = c(1.5, NA, 3),
            site = factor(c("b", NA, 'a "x"'), c("b", 'a "x"', "unseen")),
            grade = ordered(c("lo", "hi", "lo"), c("lo", "hi")),
            ill = c(TRUE, FALSE, NA),
            check.names = FALSE
          )))
          function(new) as.integer(new$site == "b")
        }
    """
    frame = pd.DataFrame(
        {
            "age (y)": [1.5, np.nan, 3],
            "site": pd.Categorical(["b", None, 'a "x"'], ["b", 'a "x"', "unseen"]),
            "grade": pd.Categorical(["lo", "hi", "lo"], ["lo", "hi"], ordered=True),
            "ill": pd.array([True, False, None]),
        }
    )
    session = session_of(polygon.RScript(write("mine.R", code)).read())
    rule = session.fit(frame, np.array([0, 1, 0]), 2, 0, "list()")
    assert rule(frame.iloc[[2, 0]]).tolist() == [0, 1]


@needs_r
def test_settings_come_from_the_defaults_of_fit():
    register_zero()
    code = """
        fit <- function(X, y, a = -1, b.c = NULL, how = c("sum", "max"), on = TRUE, ...) {
          level <- on * match.fun(match.arg(how))(a, b.c)
          function(new) rep(level, nrow(new))
        }
    """
    register("mine", code, "regression", grid={"a": [-1, 0.1]})
    expected = {"a": -1, "b.c": None, "how": 'c("sum", "max")', "on": True}
    assert METHODS.pick("mine").value.learner.settings() == expected
    specs = ["mine", "mine:a=1,b.c=[2, 3],how=max", "mine:a=1,on=false"]
    scores = polygon.run("zero", specs, replicates=2).records
    assert sorted(score.score for score in scores) == pytest.approx([0, 0.01, 1, 9])
    with pytest.raises(polygon.InputError, match=r"did you mean 'b\.c'"):
        METHODS.pick("mine:bc=1")


@needs_r
def test_sourced_files_and_data_travel_and_make_the_version():
    def run():
        (score,) = polygon.run("zero", "mine", replicates=2).records
        return score.score, score.method_version, score.build

    register_zero()
    write("common/one.R", "one <- 1")
    write("own/late.R", "late <- 0")
    write("far.R", "far <- 0")
    write("own/level.txt", "2\n")
    code = f"""
        source(file.path("..", "common", "one.R"))
        source("{Path("far.R").resolve()}")
        level <- scan("level.txt", quiet = TRUE)
        fit <- function(X, y) {{
          source("late.R", local = TRUE)
          stopifnot(!exists("late", globalenv()), !startsWith(getwd(), "{Path.cwd()}"))
          function(new) rep(one * level + late + far, nrow(new))
        }}
    """
    script = polygon.RScript(write("own/mine.R", code), files="level.txt")
    polygon.register("mine", script, kind="regression")
    first = run()
    assert first[0] == pytest.approx(4)
    write("common/one.R", "# The unit.\none <- 1  # Not '2'.")
    assert run() == first
    write("common/one.R", "one<-\n  1.0")
    assert run()[:2] == first[:2]
    versions = {first[1]}
    for path, text, level in [("own/late.R", "late <- 1", 3), ("own/level.txt", "4\n", 5)]:
        write(path, text)
        score, version, _ = run()
        assert score == pytest.approx(level**2) and version not in versions
        versions.add(version)

    program = script.read()
    for path in ("common/one.R", "own/late.R", "far.R", "own/level.txt", "own/mine.R"):
        os.remove(path)
    rule = session_of(program).fit(np.zeros((2, 1)), np.zeros(2), 0, 0, "list()")
    assert rule(np.zeros((1, 1))) == [5]


@needs_r
def test_a_fault_in_r_costs_only_its_method_and_leaves_no_process():
    register_zero()
    Path("pids").mkdir()
    faults = {
        "timeout": "repeat {}",
        "memory": "kept <- runif(9e7); Sys.sleep(60)",
        "exit": "quit(status = 3)",
        "crash": "tools::pskill(Sys.getpid(), 11)",
        "exception": "stop('no good')",
        "ok": "print(X); message('noise'); cat(readLines(stdin()))",
    }
    for name, fault in faults.items():
        note = f"file.create(file.path('{Path('pids').resolve()}', Sys.getpid()))"
        code = f"fit <- function(X, y) {{ {note}; {fault}; function(new) new[, 1] * 0 }}"
        register(name, code, "regression")
    slow = polygon.run("zero", "memory", memory="600MB").records
    others = polygon.run("zero", sorted(faults.keys() - {"memory"}), timeout=1).records
    scores = {score.method: score for score in (*slow, *others)}
    assert scores.pop("ok").score == 0
    assert all(score.failure.cause == name for name, score in scores.items())
    assert scores["exit"].failure.message == "R ended its process with exit code 3"
    assert "no good" in scores["exception"].failure.message
    pids = {int(name) for name in os.listdir("pids")}
    assert len(pids) >= 6 and all_end([p for p in psutil.process_iter() if p.pid in pids])


@needs_r
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("library(noSuchPackage)", "no package called .noSuchPackage."),
        ("fit <- function(X, y) noSuchPackage::fit(X, y)", "no package called .noSuchPackage."),
        ("train <- function(X, y) NULL", "defines no function `fit`"),
        ("fit <- function(X, y, k) NULL", "`k` of `fit` needs a default"),
        ("fit <- function(X, y) {", "unexpected end of input"),
        ("source('gone.R')", "gone.R"),
        ("quit()", "ended R as it loaded"),
    ],
)
def test_a_broken_script_is_one_message(code, message):
    register("mine", code)
    with pytest.raises(polygon.InputError, match=message) as raised:
        polygon.run("cells", ["mine", "tree"])
    assert "\n" not in str(raised.value) and not Path("polygon-results").exists()


def test_a_missing_script_or_r_costs_nothing_else():
    write("own/mine.R", CONSTANT.format(level=1))
    code = """
        import polygon
        polygon.register("mine", polygon.RScript("mine.R"), kind="regression")
        polygon.register("gone", polygon.RScript("gone.R"), kind="regression")
    """
    run = "run", "--load", write("own/in_r.py", code), "--unit", "fried", "--replicates", 2
    without_r = {"env": os.environ | {"PATH": str(Path("own").resolve())}}
    assert "there is no file" in refusal(*run, "--method", "gone")
    assert "R is not installed" in refusal(*run, "--method", "mine", **without_r)
    assert rows_of(*run, "--method", "mean", **without_r)[0]["score"] > 0
    assert "mine.R" in polygon_cli("list", "methods", "--load", "own/in_r.py", **without_r).stdout

    polygon.register("gone", polygon.RScript("gone.R"), kind="regression")
    with pytest.warns(UserWarning, match="method gone: there is no file .* left out"):
        names = {method.label for method in pick_methods(None)}
    assert "ols" in names and "gone" not in names


@needs_r
def test_a_worker_without_r_is_no_failure_of_the_method(monkeypatch):
    register("mine", CONSTANT.format(level=1), "regression")
    METHODS.pick("mine")  # The client reads the script while it still has R.
    monkeypatch.setenv("PATH", os.getcwd())
    with pytest.raises(polygon.ClusterError, match="lacks R"):
        polygon.run("fried", "mine", replicates=2)


@needs_r
def test_check_replay_and_assess():
    write("rpart.R", RPART.replace("control <-", "print('noise'); control <-", 1))
    code = """
        import polygon
        polygon.register("rpart", polygon.RScript("rpart.R"), kind="classification")
        polygon.register("gone", polygon.RScript("gone.R"), kind="classification")
    """
    polygon.load(write("in_r.py", code))
    found = {(check.name, check.status) for check in polygon.check().records}
    assert found == {("rpart", "ok"), ("gone", "failed")}

    polygon.run("model-b:g=0.2", "rpart", replicates=4)
    (stored,) = polygon.sql("select risk from replicates where replicate = 3").rows
    replay = "replay", "--load", "in_r.py", "--unit", "model-b:g=0.2", "--method", "rpart"
    assert rows_of(*replay, "--replicate", 3)[0]["risk"] == stored["risk"]

    rows = [f"{row % 7},{'yes' if row % 7 > 3 else 'no'}" for row in range(70)]
    write("table.csv", "\n".join(["x,ill", *rows]))
    assert polygon.assess("table.csv", "ill", methods="rpart").records[0].score == 0


@needs_r
def test_frames_metrics_warnings_and_a_fallback_in_a_run():
    @polygon.simulator("sites", kind="classification", n=60)
    def sites(n, rng):
        site = pd.Categorical(rng.choice(["north", "south"], n))
        age = np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n))
        return pd.DataFrame({"site": site, "age": age}), np.asarray(site == "south", int)

    code = """
        fit <- function(X, y) {
          stopifnot(is.factor(X$site), anyNA(X$age))
          warning("did not converge")
          model <- rpart::rpart(y ~ ., data.frame(X, y = factor(y)))
          function(new) predict(model, new, type = "prob")
        }
    """
    register("framed", code, frame=True)
    register("encoded", code, fallback="majority")
    scores = polygon.run("sites", ["framed", "encoded"], replicates=4, metrics="auc").records
    assert {score.method: score.score > 0.3 for score in scores} == {"framed": 0, "encoded": 1}
    means = {
        (row["method"], row["metric"]): row["mean"]
        for row in polygon.summary(metric=["auc", "warnings", "fallbacks"]).rows
    }
    assert means["framed", "auc"] == means["framed", "warnings"] == 1
    assert (means["framed", "fallbacks"], means["encoded", "fallbacks"]) == (0, 1)


@needs_r
def test_rules_with_other_settings_live_side_by_side_while_places_are_reused():
    register("constant", CONSTANT.format(level=1), kind="regression")
    session = session_of(METHODS.pick("constant").value.learner.program)
    X = np.zeros((3, 2))
    rules = {}
    for level in range(8):
        rules[level] = session.fit(X, np.zeros(3), 0, 0, f"list(level = {level})")
        if level % 3 == 2:
            del rules[level - 2], rules[level]
        assert {key: rule(X)[0] for key, rule in rules.items()} == {key: key for key in rules}
