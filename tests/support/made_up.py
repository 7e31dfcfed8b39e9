"""Records for tests that need no run, with plain values for whatever a test does not give."""

from datetime import UTC, datetime

from polygon.records import Failure, Score


def a_score(**fields):
    usual = {
        "run": "run",
        "time": datetime(2020, 1, 1, tzinfo=UTC),
        "sequence": 0,
        "study": "score",
        "unit": "unit",
        "unit_name": "unit",
        "unit_settings": {},
        "unit_version": "r1",
        "kind": "classification",
        "loss": "0-1",
        "n": 100,
        "scale": 1.0,
        "base_level": "bayes",
        "method": "method",
        "method_name": "method",
        "method_settings": {},
        "method_version": "r1",
        "method_code": "r1",
        "build": "build",
        "home": False,
        "seed": 0,
        "status": "ok",
    }
    return Score(**usual | fields)


def a_failure(**fields):
    usual = {
        "cause": "exception",
        "message": "ValueError",
        "unit": "unit",
        "measure": "risk",
        "seed": 0,
        "params": {},
        "replicate": 0,
    }
    return Failure(**usual | fields)
