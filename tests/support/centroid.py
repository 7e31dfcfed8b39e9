"""Methods that do something on the side, and otherwise all give the same rule."""

from textwrap import dedent

from command_line import write

import polygon

UNIT = "model-b:g=0.2"
_HEAD = """
import os, signal, sys, time
from pathlib import Path

import numpy as np
import polygon

HERE = Path(__file__).parent

def centroid(X, y):
    centres = np.array([X[y == k].mean(0) for k in (0, 1)])
    return lambda Z: np.linalg.norm(Z[:, None] - centres, axis=2).argmin(1)

def method(function, **options):
    return polygon.register(function.__name__, function, kind="classification", **options)

def tally(name, *words):
    with open(HERE / name, "a") as file:
        file.write(" ".join(map(str, words)) + "\\n")

def first_time(name):
    try:
        (HERE / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    return True
"""


def methods_file(text):
    return write("methods.py", _HEAD + dedent(text))


def tallied(name):
    with open(name) as file:
        return [tuple(line.split()) for line in file]


def risks(method, store="polygon-results"):
    query = f"select distinct replicate, risk from replicates where method = '{method}'"
    return [row["risk"] for row in polygon.sql(f"{query} and risk is not null order by 1", store)]


def clean_risks(replicates):
    """Those of the same rule with nothing on the side, from a store of its own."""
    polygon.load(write("plain.py", _HEAD + "method(centroid)"))
    polygon.run(UNIT, "centroid", replicates=replicates, store="clean")
    return risks("centroid", "clean")
