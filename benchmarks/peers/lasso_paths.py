"""Run in the peers' environment: solve some nodes' lasso paths, and print times and objectives.

usage: lasso_paths.py CASE.npz PEER...
"""

import json
import sys
import time
import warnings
from functools import partial
from itertools import combinations

import numpy as np

EQUAL = 1e-7


def liblinear(features, target, lambdas, tolerance):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(
        penalty="l1", solver="liblinear", fit_intercept=False, tol=tolerance, random_state=0
    )
    strengths = 1 / (len(target) * lambdas)
    return [model.set_params(C=c).fit(features, target).coef_[0].copy() for c in strengths]


def skglm(features, target, lambdas, tolerance):
    from skglm import SparseLogisticRegression

    model = SparseLogisticRegression(fit_intercept=False, warm_start=True, tol=tolerance)
    return [model.set_params(alpha=a).fit(features, target).coef_[0].copy() for a in lambdas]


def celer(features, target, lambdas, tolerance):
    from celer import celer_path

    return celer_path(features, target, "logreg", alphas=len(target) * lambdas, tol=tolerance)[1].T


def adelie(features, target, lambdas, tolerance):
    import adelie

    return adelie.grpnet(
        features,
        adelie.glm.binomial((target > 0).astype(features.dtype)),
        lmda_path=lambdas.astype(features.dtype),
        intercept=False,
        early_exit=False,
        progress_bar=False,
        tol=tolerance,
        irls_tol=tolerance,
    ).betas.toarray()


PEERS = {
    "liblinear": (liblinear, np.float64),
    "skglm": (skglm, np.float64),
    "celer": (celer, np.float64),
    "adelie": (adelie, np.float64),
    "adelie in float32": (adelie, np.float32),
}


def design(x, node, order, dtype):
    sets = np.array(list(combinations(np.delete(np.arange(x.shape[1]), node), order - 1)))
    return x.T[sets].prod(axis=1, dtype=np.int8).astype(dtype).T, x[:, node].astype(dtype)


def objectives(features, target, lambdas, path):
    path = np.asarray(path, np.float64)
    used = path.any(axis=0)
    margins = target * (path[:, used] @ features[:, used].T)
    return np.logaddexp(0, -margins).mean(axis=1) + lambdas * np.abs(path).sum(axis=1)


def measure(case, name):
    """Solve at ever tighter tolerances, until the objectives equal ours or tolerances run out."""
    solver, dtype = PEERS[name]
    lambdas = case["lambdas"]
    problems = [design(case["x"], node, case["order"], dtype) for node in case["nodes"]]
    solver(np.asfortranarray(problems[0][0][:, :50]), problems[0][1], lambdas, 1e-3)  # compiles
    for tolerance in case["tolerances"]:
        solve = partial(solver, lambdas=lambdas, tolerance=float(tolerance))
        started = time.process_time()
        paths = [solve(*problem) for problem in problems]
        seconds = time.process_time() - started
        reached = [objectives(*p, lambdas, path) for p, path in zip(problems, paths, strict=True)]
        excess = np.array(reached) - case["objectives"]
        if excess.max() <= EQUAL:
            break
    return {"seconds": seconds, "tolerance": tolerance, "gap": np.abs(excess).max()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    case = dict(np.load(sys.argv[1]))
    print(json.dumps({name: measure(case, name) for name in sys.argv[2:]}))
