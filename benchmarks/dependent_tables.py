"""Generators of tables whose rows depend on one another, and of tables that only look so.

Each takes a random generator and returns a table and the new rows on which the true risk is
found. The target is `y`. For a series the new rows are many continuations of the same past, each
a sixth as long as the table.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

NEW_SUBJECTS = 400
NEW_ROWS = 2000
FUTURES = 40


def frame(X, y, **others):
    return pd.DataFrame({**others, **{f"x{j}": x for j, x in enumerate(X.T)}, "y": y})


def shuffled(rng, table):
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)


def labels(is_one):
    return np.where(is_one, "yes", "no")


def on_subjects(count):
    """Make a generator of `draw(rng, subjects)`."""
    return lambda draw: lambda rng: (draw(rng, count), draw(rng, NEW_SUBJECTS))


def on_rows(count, arrange=lambda rng, table: table):
    """Make a generator of `draw(rng, rows)`, whose table is then copied or sorted."""
    return lambda draw: lambda rng: (arrange(rng, draw(rng, count)), draw(rng, NEW_ROWS))


def on_series(count, shocks, arrange=lambda rng, table: table):
    """Make a generator of `build(normals)`, whose row t depends on the normals up to t."""

    def generator(build):
        def generate(rng):
            past = rng.normal(size=(count, shocks))
            futures = rng.normal(size=(FUTURES, count // 6, shocks))
            later = [build(np.vstack([past, future]))[count:] for future in futures]
            return arrange(rng, build(past)), pd.concat(later)

        return generate

    return generator


def autoregressive(normals, memory):
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], normals, axis=0)


def days(count):
    return np.datetime64("2020-01-01") + np.arange(count)


def some_twice(rng, table):
    return shuffled(rng, pd.concat([table, table[: len(table) // 3]]))


def bootstrapped(rng, table):
    return table.iloc[rng.integers(len(table), size=len(table))].reset_index(drop=True)


def jittered(rng, table):
    copies = pd.concat([table] * 3)
    inputs = copies.columns.drop("y")
    copies[inputs] += rng.normal(0, 0.01, copies[inputs].shape)
    return shuffled(rng, copies)


def sorted_by(*names):
    return lambda rng, table: table.sort_values(list(names), kind="stable", ignore_index=True)


def noisy_classes(rng, rows):
    X = rng.normal(size=(rows, 4))
    return frame(X, labels(X[:, 0] + rng.normal(size=rows) > 0))


def noisy_curve(rng, rows):
    X = rng.normal(size=(rows, 4))
    return frame(X, X[:, 0] + np.sin(2 * X[:, 1]) + rng.normal(0, 0.7, rows))


@on_subjects(30)
def patients(rng, count):
    who = np.repeat(np.arange(count), 6)
    traits = rng.normal(size=(count, 3))
    is_ill = traits[:, 0] + rng.normal(size=count) > 0
    X = traits[who] + rng.normal(0, 0.1, (len(who), 3))
    return frame(X, labels(is_ill[who]), patient_id=who)


@on_subjects(40)
def coded_subjects(rng, count):
    who = np.repeat(np.arange(count), rng.integers(3, 15, count))
    X = rng.normal(size=(count, 4))[who] + rng.normal(0, 0.3, (len(who), 4))
    y = X[:, 0] + rng.normal(size=count)[who] + rng.normal(0, 0.4, len(who))
    return shuffled(rng, frame(X, y, k=[f"K{one:03}" for one in who]))


@on_subjects(25)
def random_intercepts(rng, count):
    who = np.repeat(np.arange(count), 12)
    X = rng.normal(size=(len(who), 3))
    return frame(X, X[:, 0] + rng.normal(size=count)[who] + rng.normal(0, 0.5, len(who)), v=who)


@on_subjects(8)
def few_subjects(rng, count):
    who = np.repeat(np.arange(count), 30)
    X = rng.normal(size=(count, 3))[who] + rng.normal(0, 0.5, (len(who), 3))
    y = X[:, 0] + rng.normal(size=count)[who] + rng.normal(0, 0.5, len(who))
    return frame(X, y, subject=who)


@on_subjects(50)
def unnamed_subjects(rng, count):
    who = np.repeat(np.arange(count), 5)
    traits = rng.normal(size=(count, 5))
    y = traits[:, 0] + rng.normal(size=count)
    return shuffled(rng, frame(traits[who] + rng.normal(0, 0.05, (len(who), 5)), y[who]))


@on_series(240, 3)
def random_walks(normals):
    walks = normals.cumsum(0)
    return frame(walks[:, :2], walks[:, 2], day=days(len(walks)))


@on_series(300, 4, shuffled)
def shuffled_dates(normals):
    series = autoregressive(normals, 0.9)
    return frame(series[:, :3], series[:, 0] + series[:, 3], when=days(len(series)))


@on_series(300, 5)
def undated_classes(normals):
    series = autoregressive(normals[:, :4], 0.9)
    return frame(series[:, :3], labels(series[:, 0] + series[:, 3] + 0.3 * normals[:, 4] > 0))


@on_series(300, 4)
def drifting_level(normals):
    y = normals[:, 0] + 0.15 * normals[:, 2].cumsum() + normals[:, 3]
    return frame(normals[:, :2], y, t=np.arange(len(y)))


@on_series(365, 3)
def seasons(normals):
    day = np.arange(len(normals))
    weather = autoregressive(normals, 0.7)
    warmth = np.sin(day / 29) + weather[:, 0] / 2
    y = 2 * warmth + (day % 7 > 4) + day / 200 + weather[:, 2]
    return frame(np.column_stack([warmth, weather[:, 1]]), y, date=days(len(day)))


@on_rows(300)
def neighbourhoods(rng, rows):
    place = rng.choice(25, rows, p=np.arange(3, 28) / 375)
    X = rng.normal(size=(rows, 3)) + np.cos(place)[:, None] / 2
    names = [f"{chr(65 + one)}ville" for one in place]
    y = X[:, 0] + np.sin(place) + rng.normal(0, 0.5, rows)
    return frame(X, y, neighbourhood=names, sex=rng.choice(["f", "m"], rows))


@on_rows(300)
def few_discrete(rng, rows):
    X = rng.integers(3, size=(rows, 4))
    return frame(X, labels(X.sum(1) + rng.normal(size=rows) > 4))


@on_rows(300)
def whole_numbers(rng, rows):
    X = np.column_stack([rng.integers(18, 70, rows), rng.poisson(20, rows)])
    return frame(X, np.sin(X[:, 0] / 8) + X[:, 1] / 5 + rng.normal(0, 0.5, rows))


def with_dates(rng, table):
    return table.assign(date=days(len(table)))


DEPENDENT = {
    "patients, one label each": patients,
    "coded subjects, shuffled": coded_subjects,
    "numbered subjects, random intercepts": random_intercepts,
    "eight subjects": few_subjects,
    "subjects with no column": unnamed_subjects,
    "a third of rows twice": on_rows(200, some_twice)(noisy_classes),
    "rows drawn with replacement": on_rows(300, bootstrapped)(noisy_curve),
    "copies with noise added": on_rows(100, jittered)(noisy_classes),
    "random walks": random_walks,
    "autoregressive, dated, shuffled": shuffled_dates,
    "autoregressive classes, undated": undated_classes,
    "drifting level": drifting_level,
    "trend and seasons": seasons,
}
INDEPENDENT = {
    "plain": on_rows(200)(noisy_curve),
    "sorted by class": on_rows(200, sorted_by("y"))(noisy_classes),
    "sorted by target": on_rows(200, sorted_by("y"))(noisy_curve),
    "sorted by an input": on_rows(200, sorted_by("x1"))(noisy_curve),
    "with an idle date": on_rows(200, with_dates)(noisy_curve),
    "25 neighbourhoods and sex": neighbourhoods,
    "four inputs of three values": few_discrete,
    "whole-number inputs": whole_numbers,
}
