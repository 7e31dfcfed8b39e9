"""Mixtures of Gaussians, where half-spaces, quadrics and boxes have an exact risk."""

from math import log, sqrt

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array, by_class, softmax
from .distribution import NARROW, Classification
from .losses import Loss, ZeroOne
from .noise import normal_cdf, normal_quantile
from .quadratic_forms import QuadraticForm, chance_positive


def rotation_to(directions: Array) -> Array:
    """An orthogonal matrix whose first columns span the rows of `directions`.

    Rows that add no direction are left out. What remains of them in a QR decomposition is rounding
    error, which would make the matrix, and so every sample, differ from one BLAS to another.
    """
    independent = directions[:0]
    for direction in directions:
        extended = np.vstack([independent, direction])
        if np.linalg.matrix_rank(extended, rtol=1e-10) == len(extended):
            independent = extended
    return np.asarray(np.linalg.qr(independent.T, mode="complete").Q)


class GaussianMixture(Classification, sealed=True):
    """Component c has probability weights[c] and class labels[c].

    Its inputs are `mixing @ (means[c] + sds[c] * z)` for a standard normal z.
    """

    blockwise = True
    centre = 0.0
    latent = 1

    def __init__(
        self,
        means: ArrayLike,
        *,
        sds: ArrayLike = 1.0,
        weights: ArrayLike = 1.0,
        labels: ArrayLike | None = None,
        mixing: Array | None = None,
    ) -> None:
        self.means = np.asarray(means, float)
        components, self.dim = self.means.shape
        self.sds = np.broadcast_to(sds, components).astype(float)
        self.weights = np.broadcast_to(weights, components).astype(float)
        self.weights /= self.weights.sum()
        self.labels = np.arange(components) if labels is None else np.asarray(labels)
        self.classes = int(self.labels.max()) + 1
        self.mixing = mixing
        # The first coordinates of a net are its best, so they go to the span of the means.
        is_narrow = self.dim <= NARROW
        self._rotation = rotation_to(self.means) if is_narrow else None

    def inputs(self, u: Array) -> Array:
        component = np.zeros(u.shape[:-1], np.intp)
        for edge in self.weights.cumsum()[:-1]:
            component += u[..., 0] > edge
        x = normal_quantile(u[..., 1:]).swapaxes(-1, -2)
        if self._rotation is not None:
            x = self._rotation @ x
        x *= self.sds.take(component)[..., None, :]
        x += np.moveaxis(self.means.T.take(component, 1), 0, -2)
        return np.asarray(x if self.mixing is None else self.mixing @ x).swapaxes(-1, -2)

    def posterior(self, X: Array) -> Array:
        x = X.swapaxes(-1, -2)
        if self.mixing is not None:
            x = np.linalg.inv(self.mixing) @ x
        along = np.moveaxis(self.means @ x, -2, 0)
        square = (x * x).sum(-2)
        scores = [
            log(weight) - self.dim * log(sd) - (square - 2 * dot + mean @ mean) / (2 * sd * sd)
            for weight, sd, mean, dot in zip(self.weights, self.sds, self.means, along, strict=True)
        ]
        return self._by_label(softmax(by_class(scores)))

    def bayes_risk(self, loss: Loss) -> float | None:
        if not isinstance(loss, ZeroOne) or len(self.means) != 2 or self.classes != 2:
            return None
        order = np.argsort(self.sds)
        narrow, wide = self.sds[order]
        w0, w1 = self.weights[order]
        gap = float(np.linalg.norm(self.means[0] - self.means[1]))
        if narrow == wide:  # The Bayes rule is a half-space.
            if gap == 0:
                return float(min(w0, w1))
            middle = gap / narrow / 2
            shift = log(w0 / w1) * narrow / gap
            return float(w0 * normal_cdf(-middle - shift) + w1 * normal_cdf(shift - middle))
        # The narrow class wins inside a ball, whose masses are non-central chi-square.
        from scipy.special import chndtr

        excess = wide**2 - narrow**2
        odds = log(w0 / w1) + self.dim * log(wide / narrow) + gap**2 / excess / 2
        radius = sqrt(max(2 * odds / excess, 0)) * narrow * wide
        inside = [
            chndtr((radius / sd) ** 2, self.dim, (gap * sd / excess) ** 2) for sd in (narrow, wide)
        ]
        risk = float(w0 * (1 - inside[0]) + w1 * inside[1])
        return risk if np.isfinite(risk) else None

    def strata(self) -> Array:
        return np.eye(self.classes)

    def box_masses(self, lower: Array, upper: Array) -> Array | None:
        if self.mixing is not None:
            return None
        masses = [
            weight * (normal_cdf((upper - mean) / sd) - normal_cdf((lower - mean) / sd)).prod(-1)
            for weight, sd, mean in zip(self.weights, self.sds, self.means, strict=True)
        ]
        return self._by_label(by_class(masses))

    def halfspace_masses(self, normal: Array, offset: Array) -> Array:
        if self.mixing is not None:
            normal = (normal[:, None] @ self.mixing)[:, 0]
        margin = (normal[:, None] * self.means).sum(-1) + offset[:, None]
        spread = np.sqrt((normal * normal).sum(-1))[:, None] * self.sds
        above = np.where(spread > 0, normal_cdf(margin / np.where(spread, spread, 1)), margin > 0)
        return self._by_label(above * self.weights)

    def quadric_masses(self, matrix: Array, normal: Array, offset: Array) -> Array | None:
        if self.dim <= 3:  # There a net is as accurate, and has no bias.
            return None
        if self.mixing is not None:
            matrix = self.mixing.T @ matrix @ self.mixing
            normal = (normal[:, None] @ self.mixing)[:, 0]
        # Along the matrix's own axes, a round component has independent coordinates.
        values, axes = np.linalg.eigh(matrix)
        square = values[:, None]
        linear = normal[:, None] @ axes
        means = self.means @ axes
        sds = self.sds[:, None]
        form = QuadraticForm(
            square=square * sds**2,
            linear=(2 * square * means + linear) * sds,
            constant=((square * means + linear) * means).sum(2) + offset[:, None],
        )
        return self._by_label(chance_positive(form) * self.weights)

    def _by_label(self, values: Array) -> Array:
        """Add up the components of each class."""
        members = [np.flatnonzero(self.labels == k) for k in range(self.classes)]
        return by_class([np.asarray(sum(values[..., c] for c in group)) for group in members])
