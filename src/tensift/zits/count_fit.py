"""Fit the count model by maximum likelihood, on a weighted sample of pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import digamma

from tensift.zits import likelihood
from tensift.zits.count_model import (
    KNOTS,
    MAX_DROPOUT,
    Context,
    CountModel,
    knot_weights,
    log_level,
)
from tensift.zits.likelihood import Array

MAX_ITERATIONS = 150
# Weak priors, which decide only what the counts leave open.
PRIOR_LOG_TRUST, PRIOR_LOG_SIZE, PRIOR_LOGIT_KEPT = -2.0, 1.0, 2.0
PRIOR_SD, PRIOR_STEP_SD, PRIOR_SLOPE_SD = 3.0, 1.0, 0.3


@dataclass(frozen=True, eq=False)
class PairSample:
    count: Array
    weight: Array
    context: Context

    @classmethod
    def draw(
        cls, observed: Array, context: Context, size: float, rng: np.random.Generator
    ) -> "PairSample":
        """About `size` pairs of the bands. Unsurprising zeros are drawn rarely, and weigh more."""
        expected = context.expected
        interest = np.where(observed > 0, 1, expected.clip(0.01, 1)) * (expected > 0)
        chance = np.minimum(interest * (size / (interest.sum() + 1e-9)), 1)
        drawn = np.nonzero(rng.random(chance.shape, np.float32) < chance)

        def pick(values: Array) -> Array:
            return np.broadcast_to(values, chance.shape)[drawn]

        near = ([pick(sums) for sums in part] for part in context[3:])
        return cls(pick(observed), 1 / pick(chance), Context(*map(pick, context[:3]), *near))

    @classmethod
    def concatenate(cls, parts: list["PairSample"]) -> "PairSample":
        columns = zip(*((part.count, part.weight, *part.context) for part in parts), strict=True)
        count, weight, expected, distance, log_depth, *near = (
            np.concatenate(column, axis=-1, dtype=float) for column in columns
        )
        context = Context(expected, distance.astype(int), log_depth, *map(list, near))
        return cls(count, weight, context)


def fit_count_model(sample: PairSample, zero_inflation: bool) -> tuple[CountModel, Array, bool]:
    """The model, the loss for each pair at each iteration, and whether it converged."""
    n_neighbourhoods = len(sample.context.near_observed)
    prior = [PRIOR_LOG_TRUST] * n_neighbourhoods + [PRIOR_LOG_SIZE, PRIOR_LOGIT_KEPT]
    prior_mean = np.append(np.repeat(prior, len(KNOTS)), [0, 0])
    precision = _prior_precision(len(prior))
    # The sample holds no more information than its own non-zero pairs.
    nonzero_weight = sample.weight[sample.count > 0]
    weight = sample.weight / (nonzero_weight.mean() if len(nonzero_weight) else 1)
    knots = knot_weights(sample.context.distance)

    def model_of(shift: Array) -> CountModel:
        values = prior_mean + shift
        *log_trust, log_size, logit_kept = values[:-2].reshape(-1, len(KNOTS))
        trust = np.reshape(log_trust, (-1, len(KNOTS)))
        return CountModel(trust, log_size, logit_kept if zero_inflation else None, values[-2:])

    def pair_scores(shift: Array) -> tuple[Array, Array, Array]:
        return _log_likelihood_and_scores(model_of(shift), sample)

    # Parameters differ by orders of magnitude in how well they are known: whiten them.
    _, by_knot, by_slope = pair_scores(np.zeros(len(prior_mean)))
    each = np.vstack([*(row * knots.T for row in by_knot), by_slope])
    step = np.linalg.inv(np.linalg.cholesky((each * weight) @ each.T + precision)).T

    def objective(white: Array) -> tuple[float, Array]:
        shift = step @ white
        log_likelihood, by_knot, by_slope = pair_scores(shift)
        score = np.append((by_knot * weight) @ knots, by_slope @ weight)
        pull = precision @ shift
        return shift @ pull / 2 - weight @ log_likelihood, (pull - score) @ step

    losses: list[float] = [objective(np.zeros(len(step)))[0]]
    result = minimize(
        objective,
        np.zeros(len(step)),
        jac=True,
        method="L-BFGS-B",
        callback=lambda intermediate_result: losses.append(intermediate_result.fun),
        options={"maxiter": MAX_ITERATIONS, "gtol": 0.1, "ftol": 1e-6},
    )
    return model_of(step @ result.x), np.array(losses) / weight.sum(), result.nit < MAX_ITERATIONS


def _prior_precision(n_curves: int) -> Array:
    steps = np.diff(np.eye(len(KNOTS)), axis=0)
    curve = np.eye(len(KNOTS)) / (len(KNOTS) * PRIOR_SD**2) + steps.T @ steps / PRIOR_STEP_SD**2
    precision = np.eye(n_curves * len(KNOTS) + 2) / PRIOR_SLOPE_SD**2
    precision[:-2, :-2] = np.kron(np.eye(n_curves), curve)
    return precision


def _log_likelihood_and_scores(model: CountModel, sample: PairSample) -> tuple[Array, Array, Array]:
    """For each pair: log P(count), its derivatives by each curve, and those by the two slopes."""
    count, context = sample.count, sample.context
    intensity, dropout, size = model.predict(context)
    unmasked = np.where(count > 0, 1, likelihood.unmasked_probability(intensity, dropout, size))
    by_mean, by_logit = likelihood.scores(unmasked, 1 - unmasked, count, intensity, dropout, size)
    # The mean is fixed, so more dropout means a higher λ; and dropout has an upper bound.
    by_logit = (by_logit - by_mean * dropout) * (1 - dropout / MAX_DROPOUT) / (1 - dropout)
    by_size = digamma(count + size) - digamma(size) - np.log1p(intensity / size)
    by_size = size * unmasked * by_size - by_mean
    observed, expected = model.local_totals(context)
    trust = np.exp(model.at(model.log_trust, context))
    by_trust = [
        by_mean * weight * (near / observed - near_expected / expected)
        for weight, near, near_expected in zip(trust, *context[3:], strict=True)
    ]
    return (
        likelihood.log_probability(count, intensity, dropout, size),
        np.array([*by_trust, by_size, by_logit]),
        by_logit * np.array([log_level(context), context.log_depth]),
    )
