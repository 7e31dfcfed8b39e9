"""A quadratic fitted to the profile near a point, and its top within the unit cube."""

from itertools import combinations_with_replacement
from typing import NamedTuple, Self

import numpy as np

from ..tasks.arrays import Array


class Quadratic(NamedTuple):
    """Offsets from its centre are measured in a `frame`, whose columns are the unit steps."""

    frame: Array
    slope: Array
    directions: Array  # Its columns are the principal directions.
    falls: Array  # How far the curvature takes it down in a unit step along each of them.

    @classmethod
    def fit(cls, frame: Array, offsets: Array, heights: Array) -> Self:
        """The fit by least squares, to heights at offsets in the cube's coordinates."""
        dim = len(frame)
        steps = np.linalg.solve(frame, offsets.T)
        products = [steps[i] * steps[j] for i, j in combinations_with_replacement(range(dim), 2)]
        design = np.column_stack([np.ones(len(heights)), *steps, *products])
        coefficients = np.linalg.lstsq(design, heights, rcond=None)[0]
        form = np.zeros((dim, dim))
        form[np.triu_indices(dim)] = coefficients[dim + 1 :]
        falls, directions = np.linalg.eigh(-(form + form.T) / 2)
        return cls(frame, coefficients[1 : dim + 1], directions, falls)

    def top(self, centre: Array) -> tuple[Array, float]:
        """Its highest position in the cube, and how much that gains on the centre.

        It is first bent down wherever its top would lie more than two steps away.
        """
        falls = np.maximum(self.falls, np.abs(self.slope @ self.directions) / 4)
        to_frame = np.linalg.inv(self.frame)
        to_principal = self.directions.T @ to_frame
        curvature = 2 * to_principal.T @ np.diag(falls) @ to_principal
        slope = self.slope @ to_frame
        offset = _newtons_step(centre, slope, curvature)
        return centre + offset, float(slope @ offset - offset @ curvature @ offset / 2)

    def frame_for(self, fall: float, shortest: float, longest: float) -> Array:
        """A frame in whose steps it would fall by so much, or one on the way to that."""
        factors = np.sqrt(fall / np.clip(np.abs(self.falls), fall / 4, 6 * fall))
        axes, lengths, _ = np.linalg.svd(self.frame @ self.directions * factors)
        return np.asarray(axes * np.clip(lengths, shortest, longest))


def _newtons_step(centre: Array, slope: Array, curvature: Array) -> Array:
    """The offset of the top. Each coordinate that meets a face on the way there stays on it."""
    offset = np.zeros(len(centre))
    free = np.ones(len(centre), bool)
    while free.any():
        step = np.zeros(len(centre))
        uphill = slope - curvature @ offset
        step[free] = np.linalg.lstsq(curvature[free][:, free], uphill[free], rcond=None)[0]
        to_face = np.where(step > 0, 1, 0) - (centre + offset)
        shares = np.divide(to_face, step, out=np.ones(len(step)), where=step != 0)
        if shares.min() >= 1:
            return np.asarray(offset + step)
        offset = offset + shares.min() * step
        free[shares.argmin()] = False
    return offset
