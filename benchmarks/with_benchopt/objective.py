"""The baseline's work as a benchopt benchmark: each repetition is one sample and one fit."""

import baseline
import numpy as np
from benchopt import BaseObjective


class Objective(BaseObjective):
    name = "Test error"
    sampling_strategy = "run_once"

    def set_data(self, unit, point):
        self.unit = unit
        self.point = point
        self.rng = np.random.default_rng()

    def get_objective(self):
        X, y = baseline.draw(self.unit, self.point, baseline.N + baseline.TEST, self.rng)
        self.X = X[baseline.N :]
        self.y = y[baseline.N :]
        return {"unit": self.unit, "X": X[: baseline.N], "y": y[: baseline.N]}

    def evaluate_result(self, model):
        return {"value": np.mean((model.predict(self.X) - self.y) ** 2)}

    def get_one_result(self):
        return {"model": baseline.estimator(self.unit, "tree").fit(self.X, self.y)}
