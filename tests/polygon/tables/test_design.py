"""Which rows are kept together or in order, and which inputs are taken for leaks."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from polygon.errors import InputError
from polygon.tables import read_table
from polygon.tables.design import independent_rows, settle
from polygon.tables.folds import folds_for

SEEDS = range(5)


def settled(source, target="y", **options):
    return settle(read_table(source, target, **options), independent=False)


def splits_of(source, **options):
    return folds_for(*settled(source, **options), seed=0).splits


def plain(rng, rows=200):
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=[*"abc"])
    return table.assign(y=table["a"] + rng.normal(size=rows))


def visits(rng, subjects=30, each=6, blur=0.3):
    who = np.repeat(np.arange(subjects), each)
    table = plain(rng, subjects).iloc[who].reset_index(drop=True)
    return (table + rng.normal(0, blur, table.shape)).assign(who=who)


def walks(rng, rows=150):
    return pd.DataFrame(rng.normal(size=(rows, 3)).cumsum(0), columns=[*"aby"])


def dates(rows):
    return pd.date_range("2021-03-01", periods=rows)


def words(codes):
    return [chr(97 + code % 26) * (2 + code // 26) for code in codes]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", ["patient_id", "subject#", "Tier", "x9"])
@pytest.mark.parametrize("spell", [lambda who: 7 + who, lambda who: [f"P{one}" for one in who]])
def test_no_subject_straddles_folds_whatever_its_column_is_called(seed, name, spell):
    table = visits(np.random.default_rng(seed)).sample(frac=1, random_state=seed)
    who = table.pop("who").to_numpy()
    table[name] = spell(who)
    splits = splits_of(table)
    assert all(set(who[train]).isdisjoint(who[test]) for train, test in splits)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(table)))
    assert [column.name for column in settled(table)[0].columns] == [*"abc"]


def test_a_dropped_column_still_names_subjects_and_a_kept_one_stays_an_input():
    table = visits(np.random.default_rng(0))
    assert settled(table, drop="who")[1].group == "who"
    kept, design = settled(table, keep="who")
    assert design.group == "who" and kept.X.shape[1] == 4


def test_the_larger_of_nested_subjects_are_kept_whole():
    table = visits(np.random.default_rng(0), subjects=60).rename(columns={"who": "patient"})
    assert settled(table.assign(household=table["patient"] // 2))[1].group == "household"


def test_groups_may_come_as_values_and_a_gap_is_a_group_of_its_own():
    table = visits(np.random.default_rng(0))
    who = np.where(table["who"] == 0, np.nan, table["who"])
    _, design = settled(table[[*"abc"]].to_numpy(), table["y"].to_numpy(), group=who)
    assert design.summary()["groups"] == 29 + 6


def test_every_unclear_column_is_named_at_once():
    rng = np.random.default_rng(0)
    rater, item = rng.integers(25, size=(2, 400))
    table = plain(rng, 400).assign(first=words(rater), second=words(item))
    table["y"] += 2 * rng.normal(size=25)[rater] + 2 * rng.normal(size=25)[item]
    with pytest.raises(InputError) as stop:
        settled(table)
    for advice in ("--group 'first'", "--group 'second'", "--independent"):
        assert advice in str(stop.value)
    assert settled(table, group="second")[1].group == "second"
    assert settle(read_table(table, "y"), independent=True)[1].kind == "independent"


def test_subjects_that_run_through_a_series_leave_the_question_open():
    rng = np.random.default_rng(0)
    shop, day = np.divmod(np.arange(25 * 30), 30)
    table = plain(rng, len(day)).assign(shop_id=shop, date=dates(30)[day])
    table["y"] += rng.normal(size=25)[shop]
    assert settled(table)[1].kind == "grouped"
    table["y"] += rng.normal(size=30).cumsum()[day]
    with pytest.raises(InputError, match=r"--group 'shop_id'.*--time 'date'"):
        settled(table)
    assert all(day[train].max() < day[test].min() for train, test in splits_of(table, time="date"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("order", ["a", "y", "sex", "neighbourhood", "age", ["region", "y"], []])
def test_ordinary_inputs_and_sorting_change_nothing(seed, order):
    rng = np.random.default_rng(seed)
    place = rng.integers(30, size=400)
    table = plain(rng, 400).assign(
        sex=rng.choice(["f", "m"], 400),
        neighbourhood=[f"N{one}" for one in place],
        region=place // 5,
        age=rng.integers(20, 70, 400),
        joined=dates(400),
    )
    table["y"] += rng.normal(size=30)[place] + (table["sex"] == "f") + np.sin(table["age"] / 10)
    assert settled(table.sort_values(order))[1].kind == "independent"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_floor_area_that_some_houses_share_names_no_subjects(seed):
    rng = np.random.default_rng(seed)
    plan = rng.integers(500, size=1500)
    area = rng.integers(500, 3000, 500)[plan]
    table = plain(rng, 1500).assign(basement=area)
    table["y"] += area / 500 + rng.normal(0, 0.5, 500)[plan]
    assert settled(table)[1].kind == "independent"


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "diabetes", "digits"])
def test_classic_tables_are_independent_and_keep_their_inputs(name):
    read = read_table(*getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True))
    table, design = settle(read, independent=False)
    assert design.kind == "independent" and table.columns == read.columns


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("noise", [0, 0.005])
def test_no_copy_straddles_folds(seed, noise):
    rng = np.random.default_rng(seed)
    original = rng.integers(120, size=240)
    table = plain(rng, 120).iloc[original]
    table = table + rng.normal(0, noise, table.shape)
    for train, test in splits_of(table):
        assert set(original[train]).isdisjoint(original[test])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("as_indicators", [False, True])
def test_the_repeats_of_few_discrete_inputs_are_chance(seed, as_indicators):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.integers(4, size=(500, 4)), columns=[*"abcd"])
    y = table["a"] + rng.normal(size=500) > 1.5
    if as_indicators:
        table = pd.get_dummies(table.astype(str), dtype=int)
    assert table.duplicated().sum() > 200
    assert settled(table.assign(y=y))[1].kind == "independent"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("form", ["undated", "years", "shuffled dates", "latest first"])
def test_a_series_is_trained_on_earlier_rows_only(seed, form):
    table = walks(np.random.default_rng(seed))
    if form == "years":
        table["year"] = 1900 + table.index // 2
    elif form == "shuffled dates":
        table = table.assign(when=dates(150)).sample(frac=1, random_state=seed)
    elif form == "latest first":
        table = table.assign(when=dates(150).strftime("%d/%m/%Y"))[::-1]
    times = table["year"].to_numpy() if form == "years" else table.index.to_numpy()
    splits = splits_of(table)
    assert len(splits) == 5 and all(times[a].max() < times[b].min() for a, b in splits)


def test_a_sorted_input_along_which_the_rows_wander_is_named():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="--time 'depth'"):
        settled(walks(rng, 300).assign(depth=rng.exponential(size=300).cumsum()))


def test_a_forward_fold_trains_on_no_copy_of_what_it_tests():
    rng = np.random.default_rng(0)
    original = rng.integers(100, size=200)
    table = plain(rng, 100).iloc[original].assign(when=dates(200))
    for train, test in splits_of(table, time="when"):
        assert set(original[train]).isdisjoint(original[test]) and train.max() < test.min()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "pair"}, "'pair' has 2 group"),
        ({"time": "pair"}, "2 distinct time"),
        ({"time": "word"}, "order of column 'word' cannot be told"),
        ({"time": "gappy"}, "1 row.* no time in 'gappy'"),
        ({"group": "y"}, "'y' is the target"),
        ({"group": [1, 2]}, "a value for each of the 40 rows"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(options, message):
    rows = np.arange(40)
    table = plain(np.random.default_rng(0), 40)
    table = table.assign(pair=rows % 2, word=words(rows % 5), gappy=np.where(rows, rows, np.nan))
    with pytest.raises(InputError, match=message):
        settled(table, **options)


LEAKS = {
    "rescaled": lambda t: t.assign(leak=32 + 1.8 * t["y"]),
    "transformed": lambda t: t.assign(leak=np.exp(t["y"])),
    "rounded": lambda t: t.assign(leak=t["y"].round(1)),
    "cut": lambda t: t.assign(leak=t["y"], y=t["y"] > 0.3),
    "relabelled": lambda t: t.assign(leak=np.where(t["y"] > 0, "p", "q"), y=t["y"] > 0),
    "filled in": lambda t: t.assign(leak=t["b"].where(t["y"] > 1), y=t["y"] > 1),
    "zero but for one class": lambda t: t.assign(leak=t["b"] * (t["y"] > 1), y=t["y"] > 1),
}


@pytest.mark.parametrize("leak", LEAKS)
def test_an_input_that_may_give_the_target_away_is_asked_about(leak):
    source = LEAKS[leak](plain(np.random.default_rng(0)))
    with pytest.raises(InputError, match=r"--keep 'leak'.*--drop 'leak'"):
        settled(source)
    assert np.array_equal(settled(source, drop="leak")[0].X, source[[*"abc"]])
    assert settled(source, keep="leak")[0].X.shape[1] == 4


@pytest.mark.parametrize("leak", LEAKS)
def test_one_that_is_named_after_the_target_is_left_out_unless_kept(leak):
    source = LEAKS[leak](plain(np.random.default_rng(0)))
    source = source.rename(columns={"y": "price", "leak": "price_2"})
    table, _ = settled(source, "price")
    assert np.array_equal(table.X, source[[*"abc"]]) and "'price_2'" in table.notes[-1]
    assert settled(source, "price", keep="price_2")[0].X.shape[1] == 4


def test_the_very_values_of_the_target_are_left_out():
    source = plain(np.random.default_rng(0))
    assert np.array_equal(settled(source.assign(other=source["y"]))[0].X, source[[*"abc"]])


@pytest.mark.parametrize(
    "rule", [lambda X: X[:, 0] > 0, lambda X: 2 * X[:, 0], lambda X: X[:, 0] - X[:, 1]]
)
def test_the_cause_of_a_noiseless_target_is_never_left_out_unasked(rule):
    X = np.random.default_rng(0).normal(size=(200, 4))
    with pytest.raises(InputError, match="--keep 'column1'"):
        settled(X, rule(X))
    assert np.array_equal(settled(X, rule(X), keep=[1, 2])[0].X, X)


def test_the_terms_of_a_total_are_asked_about_together_with_the_design():
    rng = np.random.default_rng(0)
    table = walks(rng, 300).assign(depth=rng.exponential(size=300).cumsum())
    table["casual"] = 3 * rng.normal(size=300)
    table["members"] = table["y"] - table["casual"]
    with pytest.raises(InputError, match=r"--drop 'casual'.*--drop 'members'.*--time 'depth'"):
        settled(table)


def test_a_table_of_nothing_but_a_copy_is_refused():
    with pytest.raises(InputError, match="'flag' is a copy of the target"):
        settled(pd.DataFrame({"flag": [0, 1, 1] * 10, "y": ["no", "yes", "yes"] * 10}))


def test_easy_tables_keep_their_inputs():
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    assert settled(X, y == 0)[0].X.shape[1] == 4
    rng = np.random.default_rng(0)
    apart = plain(rng).assign(y=np.arange(200) % 2 == 0).sample(frac=1, random_state=0)
    assert settled(apart.assign(a=apart["a"] + 7 * apart["y"]))[0].X.shape[1] == 3
    smell = rng.integers(9, size=500)
    mushrooms = pd.DataFrame({"odour": words(smell), "cap": words(rng.integers(5, size=500))})
    table, design = settled(mushrooms.assign(y=smell % 3 == 0))
    assert table.X.shape[1] == 2 and design.kind == "independent" and "'odour'" in table.notes[-1]


@pytest.mark.parametrize(("make", "sign"), [(visits, "the same 'who'"), (walks, "in the file")])
def test_dependent_rows_are_drawn_at_random_only_on_request(make, sign):
    table = read_table(make(np.random.default_rng(0)), "y")
    with pytest.raises(InputError, match=f"{sign}.*--independent"):
        independent_rows(table, independent=False)
    assert np.array_equal(independent_rows(table, independent=True).X, table.X)


def test_rows_to_draw_at_random_have_no_copies_and_no_leak():
    rng = np.random.default_rng(0)
    source = plain(rng, 120).iloc[rng.integers(120, size=240)]
    table = independent_rows(read_table(source.assign(again=source["y"]), "y"), independent=False)
    assert np.array_equal(np.column_stack([table.X, table.y]), source.drop_duplicates())
