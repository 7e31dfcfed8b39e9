"""A user's loss as a metric: its mean under the law of y at the test rows."""

from dataclasses import dataclass

from ...tasks.distribution import Distribution, cached_per_distribution
from ...tasks.own_losses import OwnLoss, Ready
from .evaluation import Evaluation
from .labelled import weighted_labels


@dataclass(frozen=True)
class MeanLoss:
    """The measure of the metric that has the loss's name."""

    loss: OwnLoss

    def __call__(self, evaluation: Evaluation) -> float:
        loss = _ready(evaluation.draw.distribution, self.loss)
        rows = evaluation.rows
        answers = rows.probabilities if loss.probabilities else rows.predicted
        labelled = weighted_labels(evaluation)
        return float(labelled.weights @ loss.observed(answers[labelled.rows], labelled.y))


@cached_per_distribution
def _ready(distribution: Distribution, loss: OwnLoss) -> Ready:
    return loss.ready(distribution.classes)
