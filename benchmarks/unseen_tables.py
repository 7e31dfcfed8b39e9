"""More generators like those of `dependent_tables`, which played no part in choosing the rules."""

import numpy as np
import pandas as pd

from .dependent_tables import (
    autoregressive,
    days,
    frame,
    labels,
    on_rows,
    on_series,
    on_subjects,
    shuffled,
    sorted_by,
)


@on_subjects(60)
def random_slopes(rng, count):
    who = np.repeat(np.arange(count), 1 + rng.geometric(0.2, count))
    X = rng.normal(size=(len(who), 3))
    slopes = rng.normal(1, 1, count)[who]
    y = slopes * X[:, 0] + rng.normal(0, 0.5, count)[who] + rng.normal(0, 0.3, len(who))
    return frame(X, y, proband=1000 + who)


@on_subjects(35)
def hashed_devices(rng, count):
    who = np.repeat(np.arange(count), np.ceil(rng.lognormal(2, 0.7, count)).astype(int))
    hashes = np.array([f"{code:08x}" for code in rng.integers(2**32, size=count)])
    X = rng.normal(size=(count, 6))[who] + rng.normal(0, 0.4, (len(who), 6))
    odds = X[:, 0] + rng.normal(0, 2, count)[who] + rng.logistic(size=len(who))
    return shuffled(rng, frame(X, labels(odds > 0), source=hashes[who]))


@on_subjects(120)
def two_eyes(rng, count):
    who = np.tile(np.arange(count), 2)
    X = rng.gamma(3, size=(count, 4))[who] * rng.lognormal(0, 0.1, (len(who), 4))
    y = np.log(X[:, 0]) + rng.normal(0, 0.6, count)[who] + rng.normal(0, 0.2, len(who))
    return frame(X, y, nr=who)


@on_subjects(45)
def blurred_subjects(rng, count):
    who = np.repeat(np.arange(count), 6)
    X = rng.normal(size=(count, 4))[who] + rng.normal(0, 0.3, (len(who), 4))
    return shuffled(rng, frame(X, X[:, 0] + rng.normal(size=count)[who]))


def laboratory(rng, rows):
    X = np.round(rng.lognormal(0, 0.5, (rows, 7)), 1)
    return frame(X, np.round(X[:, 0] - X[:, 1] + rng.normal(0, 0.6, rows), 1))


def rare_class(rng, rows):
    X = rng.normal(size=(rows, 5))
    return frame(X, labels(X[:, 0] + X[:, 1] + rng.normal(size=rows) > 1.5))


def appended_again(rng, table):
    return pd.concat([table, table[len(table) // 2 :], table[-20:]], ignore_index=True)


def each_up_to_four_times(rng, table):
    return table.loc[table.index.repeat(rng.integers(1, 5, len(table)))].reset_index(drop=True)


@on_series(280, 3)
def growing_demand(normals):
    week = np.arange(len(normals))
    price = autoregressive(normals[:, 0], 0.85)
    rate = 3 + week / 400 - price / 4 + autoregressive(normals[:, 1], 0.6) / 5
    return frame(np.column_stack([price, normals[:, 2]]), np.exp(rate), week=week)


@on_series(400, 4)
def volatile_returns(normals):
    returns = normals[:, 0] * np.exp(autoregressive(normals[:, 1], 0.95) / 2)
    return frame(normals[:, 2:], returns + normals[:, 2] / 4, stamp=days(len(normals)))


@on_series(300, 5, lambda rng, table: table[::-1].reset_index(drop=True))
def turning_boundary(normals):
    angle = 0.08 * normals[:, 3].cumsum()
    X = autoregressive(normals[:, :3], 0.8)
    side = X[:, 0] * np.cos(angle) + X[:, 1] * np.sin(angle) + 0.4 * normals[:, 4]
    return frame(X, labels(side > 0), logged=days(len(X)))


@on_series(250, 4)
def moving_averages(normals):
    smooth = pd.DataFrame(normals).rolling(10, min_periods=1).sum().to_numpy() / 3
    return frame(smooth[:, :3], smooth[:, 0] * smooth[:, 1] + smooth[:, 3])


def survey(rng, rows):
    mood = rng.normal(size=(rows, 1))
    answers = np.clip(np.round(3 + mood + rng.normal(size=(rows, 6))), 1, 5)
    region = rng.integers(9, size=rows)
    y = labels(mood[:, 0] + np.cos(region) + rng.normal(size=rows) > 0)
    return frame(answers, y, age=rng.integers(18, 80, rows), region=[f"R{one}" for one in region])


def shop(rng, rows):
    kind = np.minimum(rng.geometric(0.2, rows), 15)
    X = np.column_stack([rng.poisson(3, rows), rng.choice([4.99, 9.99, 19.99, 49.99], rows)])
    y = np.log1p(X[:, 0] * X[:, 1]) + np.sin(kind) + rng.normal(0, 0.3, rows)
    return frame(X, y, aisle=[chr(96 + one) * 3 for one in kind], hour=rng.integers(24, size=rows))


DEPENDENT = {
    "random slopes": random_slopes,
    "hashed labels, unequal sizes": hashed_devices,
    "two rows each, far apart": two_eyes,
    "blurred subjects, no column, shuffled": blurred_subjects,
    "rounded rows appended again": on_rows(200, appended_again)(laboratory),
    "each row up to four times": on_rows(150, each_up_to_four_times)(rare_class),
    "growing demand": growing_demand,
    "bursts of variance": volatile_returns,
    "turning boundary, latest first": turning_boundary,
    "moving averages, undated": moving_averages,
}
INDEPENDENT = {
    "survey, sorted by region and age": on_rows(400, sorted_by("region", "age"))(survey),
    "sales in 15 aisles": on_rows(500)(shop),
    "rounded measurements": on_rows(400)(laboratory),
    "rare class, sorted by it": on_rows(300, sorted_by("y"))(rare_class),
}
