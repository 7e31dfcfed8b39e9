"""What the built-in fast methods could save as control variates. Polygon does not use them so."""

import tempfile
import time
from statistics import geometric_mean

import numpy as np

import polygon
from polygon.measures.risk import true_risk
from polygon.registry import METHODS, UNITS
from polygon.search.bounds import Values
from polygon.search.rivals import UPPER_LOOK
from polygon.search.supremum import LOWER_LOOK

from .fits import method_of
from .harness import show
from .speed import OWN

PRECISION = 0.002
PILOT = 500
CONTROLS = {
    "classification": ("majority", "histogram", "fisher", "quadratic", "tree"),
    "regression": ("mean", "ols", "pca"),
}
MORE_SAMPLES = 10  # For each fit of the method, so that the controls' own means are known.


def replicates(unit, point, method):
    """The pilot's measurements, and the seconds that one of them takes."""
    fitted = METHODS.pick(method).value
    distribution = unit.distribution(point)
    true_risk(unit.draw(distribution, point, 1, range(1)), fitted)  # Warms it up.
    started = time.process_time()
    blocks = [range(first, first + 50) for first in range(0, PILOT, 50)]
    parts = [true_risk(unit.draw(distribution, point, 1, block), fitted) for block in blocks]
    seconds = (time.process_time() - started) / PILOT
    columns = {k: np.concatenate([part[k] for part in parts]) for k in ("risk", "empirical_risk")}
    return parts[0] | columns, seconds


def fits_to_confirm(risks, own, scale):
    """The replicates that give one point's guarded interval its width."""
    values = Values(risks, np.min(own["bayes_risk"]), np.max(own["worst_risk"]), scale)
    for count in np.geomspace(50, 10**6, 500):
        more = count / PILOT
        if values.upper(UPPER_LOOK, more) - values.lower(LOWER_LOOK, more) < 2 * PRECISION * scale:
            break
    return count


def measure(unit_name, name):
    unit = UNITS.pick(unit_name).value
    method = method_of({"unit": unit_name, "method": f"own {name}"})
    with tempfile.TemporaryDirectory() as store:
        (score,) = polygon.run(unit_name, method, precision=PRECISION, store=store, progress=False)
    own, fit_seconds = replicates(unit, score["worst"], method)
    controls = [replicates(unit, score["worst"], control) for control in CONTROLS[unit.kind]]
    columns = [one[key] for one, _ in controls for key in ("risk", "empirical_risk")]
    centred = np.column_stack(columns) - np.mean(columns, 1)
    explained = centred @ np.linalg.lstsq(centred, own["risk"], rcond=None)[0]
    plain = fits_to_confirm(own["risk"], own, unit.loss_scale)
    controlled = fits_to_confirm(own["risk"] - explained, own, unit.loss_scale)
    return {
        "method": name,
        "unit": unit_name,
        "R²": explained.var() / own["risk"].var(),
        "fits with them / without": 1 - (plain - controlled) / score["replicates"],
        "s saved": (plain - controlled) * fit_seconds,
        "s spent": MORE_SAMPLES * controlled * sum(seconds for _, seconds in controls),
    }


def main():
    rows = [measure(*pair) for pair in OWN]
    mean = geometric_mean(row["fits with them / without"] for row in rows)
    show([*rows, {"method": "geometric mean", "fits with them / without": mean}])
