"""Fitting a smooth colour table to pairs of colours, before and after."""

from functools import cache

import numpy as np

from wordtone.looks.table import STANDARD_SIZE, Floats, Table, identity

_CONTROLS = 8  # of the cubic B-spline along each axis
_STIFFNESS = 2e-6
_MARGIN = 3 / 255


def _spline(values: Floats) -> Floats:
    """N x controls: how much each control point bears on each value."""
    distance = np.abs(values[:, None] * (_CONTROLS - 3) + 1 - np.arange(_CONTROLS, dtype=np.float32))
    basis: Floats = (np.maximum(2 - distance, 0) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
    return basis


@cache
def _roughness() -> Floats:
    second, same = np.diff(np.eye(_CONTROLS, dtype=np.float32), 2, axis=0), np.eye(_CONTROLS, dtype=np.float32)
    bend = second.T @ second
    total = np.kron(bend, np.kron(same, same)) + np.kron(same, np.kron(bend, same) + np.kron(same, bend))
    return total.astype(np.float32)


def fit_table(before: Floats, after: Floats, weight: Floats) -> Table:
    """The table that best takes N x 3 sRGB colours `before` to `after`, and bends as little as it can elsewhere."""
    red, green, blue = map(_spline, before.T)
    root = np.sqrt(weight / weight.sum())[:, None]
    design = ((red * root)[:, :, None, None] * (green[:, :, None] * blue[:, None])[:, None]).reshape(len(before), -1)
    controls = np.linalg.solve(design.T @ design + _STIFFNESS * _roughness(), design.T @ ((after - before) * root))
    move, basis = controls.reshape(*[_CONTROLS] * 3, 3), _spline(np.linspace(0, 1, STANDARD_SIZE, dtype=np.float32))
    for _ in range(3):
        move = np.tensordot(basis, move, (1, 2))
    # A look that changes anything stops just short of black and white, so rounding cannot make pixels clip.
    margin = _MARGIN * min(1.0, float(np.abs(move).mean()) / 0.01)
    table: Table = (identity() + move).clip(margin, 1 - margin).astype(np.float32)
    return table
