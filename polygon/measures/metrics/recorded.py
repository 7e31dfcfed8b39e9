"""The metrics that every replicate of a score records, whether or not they are asked for."""

from ...registry import METRICS
from .definition import Metric

_SUMMARIES = {
    "fit-seconds": "The time of the fit.",
    "predict-seconds": "The time of the predictions that the risk takes.",
    "warnings": "Whether the fit or its predictions gave a warning.",
    "fallbacks": "Whether the method's fallback stood in.",
}
RECORDED = [
    Metric(name=name, columns=(name.replace("-", "_"),), better="lower", summary=summary)
    for name, summary in _SUMMARIES.items()
]
METRICS.built_in.update({metric.name: metric for metric in RECORDED})
