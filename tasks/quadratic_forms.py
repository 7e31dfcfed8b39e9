"""The probability that a quadratic function of normal variables is positive.

For standard normal z and Q = sum(square * z^2 + linear * z) + constant, M(s) = E exp(s Q) is

    exp(constant s) * product(exp(linear^2 s^2 / (2 w)) / sqrt(w)),  with w = 1 - 2 square s.

P(Q > 0) is the integral of M(s) / (2 pi i s) along any vertical line Re s > 0 on which M exists.
On the line through the saddle point of M(s) / s, the integrand is a bump that few nodes follow.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Array

_NODES = 120
_STEP = 0.1  # Node k lies at sinh(k * step) widths of the bump, so the last is at about 80,000.
_FASTEST_TURN = 3.0  # Radians from one node to the next, about which the integrand is faded out.
_NEGLIGIBLE = -25.0  # The log of a size at which a node is left out.
_HALVINGS = 10  # Of the bracket for the saddle point. Any line near it will do.
_LOG_BRACKET = (-20.0, 5.0)


class QuadraticForm(NamedTuple):
    """Any number of forms, with the variables on the last axis of `square` and `linear`."""

    square: Array
    linear: Array
    constant: Array


def chance_positive(form: QuadraticForm) -> Array:
    """P(Q > 0) for each form, to five decimals with four variables and six with ten."""
    mean = form.square.sum(-1) + form.constant
    variance = (2 * form.square**2 + form.linear**2).sum(-1)
    is_random = variance > 0
    # Scale Q to a mean square of 1, and turn it so that the smaller tail is the one integrated.
    sign = np.where(mean > 0, -1.0, 1.0)
    factor = sign / np.where(is_random, np.sqrt(variance + mean**2), 1)
    scaled = QuadraticForm(
        form.square * factor[..., None], form.linear * factor[..., None], form.constant * factor
    )
    tail = np.where(is_random, _upper_tail(scaled), 0)
    return np.where(mean > 0, 1 - tail, tail)


def _upper_tail(form: QuadraticForm) -> Array:
    """Tilting Q by exp(saddle Q) gives another form, whose M is then taken at s = i t."""
    saddle = _saddle_point(form)
    tilted, log_height = _tilt(form, saddle)
    variance = (2 * tilted.square**2 + tilted.linear**2).sum(-1)
    width = 1 / np.sqrt(variance + 1 / saddle**2)

    nodes = (np.arange(_NODES) + 0.5) * _STEP
    t = width[..., None] * np.sinh(nodes)
    steps = width[..., None] * np.cosh(nodes) * _STEP
    log_size, angle = _characteristic_function(tilted, t)
    # Where the integrand turns faster than the nodes can follow, its waves cancel.
    turn = (np.gradient(angle, axis=-1) / _FASTEST_TURN) ** 2
    turn = np.minimum(turn, -_NEGLIGIBLE)  # Such a node is left out, and its power might overflow.
    log_size -= (turn**2) ** 2
    real = saddle[..., None]
    angle -= np.arctan(t / real)  # That of dividing by s.
    size = np.exp(np.maximum(log_size, _NEGLIGIBLE)) / np.sqrt(real**2 + t**2)
    integrand = size * np.cos(angle, out=np.zeros(t.shape), where=log_size > _NEGLIGIBLE)
    return np.asarray(np.clip(np.exp(log_height) * (integrand * steps).sum(-1) / np.pi, 0, 1))


def _saddle_point(form: QuadraticForm) -> Array:
    """Where M(s) / s is least. Bisects log(1 / s - 1 / pole), at whose pole M ceases to exist."""
    inverse_pole = 2 * np.maximum(form.square.max(-1), 0)
    low, high = _LOG_BRACKET
    log_gap = np.full(inverse_pole.shape, (low + high) / 2)
    step = (high - low) / 4
    for _ in range(_HALVINGS):
        s = 1 / (inverse_pole + np.exp(log_gap))
        is_rising = _tilted_mean(form, s) > 1 / s
        log_gap += np.where(is_rising, step, -step)
        step /= 2
    return np.asarray(1 / (inverse_pole + np.exp(log_gap)))


def _tilted_mean(form: QuadraticForm, s: Array) -> Array:
    """The derivative of log M."""
    w = 1 - 2 * form.square * s[..., None]
    terms = form.square / w + form.linear**2 * s[..., None] * (1 + w) / (2 * w**2)
    return np.asarray(terms.sum(-1) + form.constant)


def _tilt(form: QuadraticForm, s: Array) -> tuple[QuadraticForm, Array]:
    """The form whose M(u) is M(s + u) / M(s), and log M(s)."""
    w = 1 - 2 * form.square * s[..., None]
    square = form.square / w
    tilted = QuadraticForm(square, form.linear / w**1.5, _tilted_mean(form, s) - square.sum(-1))
    terms = (form.linear * s[..., None]) ** 2 / w - np.log(w)
    return tilted, form.constant * s + terms.sum(-1) / 2


def _characteristic_function(form: QuadraticForm, t: Array) -> tuple[Array, Array]:
    """The log of the modulus of M(i t), and its argument."""
    log_size = np.zeros(t.shape)
    angle = 2 * form.constant[..., None] * t
    for variable in range(form.square.shape[-1]):
        slope = 2 * form.square[..., variable, None] * t
        norm = 1 + slope**2
        damping = (form.linear[..., variable, None] * t) ** 2 / norm
        log_size -= np.log(norm) / 2 + damping
        angle += np.arctan(slope) - damping * slope
    return log_size / 2, angle / 2
