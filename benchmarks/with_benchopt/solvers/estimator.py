import baseline
from benchopt import BaseSolver


class Solver(BaseSolver):
    name = "estimator"
    parameters = {"which": ["tree"]}  # noqa: RUF012

    def set_objective(self, unit, X, y):
        self.model = baseline.estimator(unit, self.which)
        self.X = X
        self.y = y

    def run(self, _):
        self.model.fit(self.X, self.y)

    def get_result(self):
        return {"model": self.model}
