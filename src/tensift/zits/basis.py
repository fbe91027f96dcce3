"""The paper's H: orthonormal smooth functions along a chromosome."""

import numpy as np

from tensift.zits.likelihood import Array


def orthonormal_basis(n_loci: int, n_basis: int, kind: str = "spline") -> Array:
    """(n_loci, n_basis) columns that span cubic B-splines on even knots, or the slowest cosines."""
    if n_basis >= n_loci:
        return np.eye(n_loci)
    position = (np.arange(n_loci) + 0.5) / n_loci
    if kind == "cosine":
        functions = np.cos(np.pi * np.outer(position, np.arange(n_basis)))
    else:
        from scipy.interpolate import BSpline

        degree = min(3, n_basis - 1)
        knots = np.pad(np.linspace(0, 1, n_basis - degree + 1), degree, mode="edge")
        functions = BSpline.design_matrix(position, knots, degree).toarray()
    return np.linalg.qr(functions)[0]
