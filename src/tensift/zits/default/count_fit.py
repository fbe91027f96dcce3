"""Fit the count model by maximum likelihood, on a weighted sample of pairs."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import digamma

from tensift.zits import likelihood
from tensift.zits.default.count_model import (
    KNOTS,
    N_KEPT_SLOPES,
    N_MEAN_SLOPES,
    Context,
    CountModel,
    dropout_covariates,
    knot_weights,
    mean_covariates,
)
from tensift.zits.likelihood import Array

Dropout = Literal["none", "constant", "varying"]

N_SCALARS = N_MEAN_SLOPES + N_KEPT_SLOPES + 2  # and the two ends of dropout's range
MAX_DROPOUT = 0.95
ITERATIONS = (6, 8, 150)  # of each stage
LARGEST_SHIFT = 30
CLEAR_EVIDENCE = 4.0  # standard errors
# Weak priors, which decide only what the counts leave open.
PRIOR_LOG_TRUST, PRIOR_LOG_SIZE, PRIOR_LOGIT_KEPT = -2.0, 1.0, 2.0
PRIOR_SD, PRIOR_STEP_SD, PRIOR_SLOPE_SD = 3.0, 1.0, 3.0
SMALL_COUNT = 4.0
HELD_SD = 1e-4
PRIOR_LOGIT_RANGE, PRIOR_RANGE_SD = (1.5, -1.5), 1.0


@dataclass(frozen=True, eq=False)
class PairSample:
    count: Array
    weight: Array
    context: Context

    @classmethod
    def draw(
        cls, observed: Array, context: Context, size: float, rng: np.random.Generator
    ) -> PairSample:
        """About `size` pairs of the bands. Unsurprising zeros are drawn rarely, and weigh more."""
        expected = context.expected
        interest = np.where(observed > 0, 1, expected.clip(0.01, 1)) * (expected > 0)
        chance = np.minimum(interest * (size / (interest.sum() + 1e-9)), 1)
        drawn = np.nonzero(rng.random(chance.shape, np.float32) < chance)

        def pick(values: Array) -> Array:
            return np.broadcast_to(values, chance.shape)[drawn]

        own: list[Any] = [list(map(pick, f)) if isinstance(f, list) else pick(f) for f in context]
        return cls(pick(observed), 1 / pick(chance), Context(*own))

    @classmethod
    def concatenate(cls, parts: list[PairSample]) -> PairSample:
        columns = zip(*((part.count, part.weight, *part.context) for part in parts), strict=True)
        count, weight, *means, distance, log_depth, near_observed, near_expected = (
            np.concatenate(column, axis=-1, dtype=float) for column in columns
        )
        context = Context._make(
            [*means, distance.astype(int), log_depth, list(near_observed), list(near_expected)]
        )
        return cls(count, weight, context)


class CountFit(NamedTuple):
    model: CountModel
    losses: Array  # for each pair, at each iteration
    converged: bool
    dropout_evidence: float  # the level of dropout, in standard errors

    def with_cautious_dropout(self) -> CountFit:
        """Dropout, shrunk as far as it is in doubt: a zero is not called false on no evidence."""
        if self.model.logit_kept is None:
            return self
        doubt = np.log1p((CLEAR_EVIDENCE / self.dropout_evidence) ** 2)
        return self._replace(model=replace(self.model, logit_kept=self.model.logit_kept + doubt))


def fit_count_model(sample: PairSample, dropout: Dropout) -> CountFit:
    return _fit(_Posterior(sample, dropout))


def fit_with_duplicates(sample: PairSample, rate: float) -> CountFit:
    """Copies raise small counts above 1, which looks like dropout, so those are only present."""
    molecules = sample.context._replace(expected=sample.context.expected * (1 - rate))
    count = np.where(sample.count > 0, np.maximum(sample.count * (1 - rate), 1), 0)
    presence = _Posterior(PairSample(count, sample.weight, molecules), "constant", SMALL_COUNT)
    level = _fit(presence).with_cautious_dropout().model.logit_kept
    return _fit(_Posterior(sample, "constant", logit_kept=level))


def _fit(posterior: _Posterior) -> CountFit:
    shift = np.zeros(len(posterior.prior_mean))
    losses = [posterior.loss(shift)[0]]
    for iterations in ITERATIONS:
        shift, converged = _descend(posterior, shift, iterations, losses)
    # For a small p, the standard error of its logit is that of p, relative to p.
    evidence = np.linalg.inv(posterior.information(shift)).diagonal()[-N_SCALARS - 1] ** -0.5
    trace = np.array(losses) / posterior.weight.sum()
    return CountFit(posterior.model(shift), trace, converged, evidence)


class _Posterior:
    """The penalised likelihood, as a function of the parameters' shift from their prior mean."""

    def __init__(
        self,
        sample: PairSample,
        dropout: Dropout,
        presence_below: float = 0,
        logit_kept: Array | None = None,
    ) -> None:
        """Where a pair's expected count is below `presence_below`, all counts above 0 are alike.

        A given `logit_kept` is held.
        """
        self.sample, self.dropout, self.presence_below = sample, dropout, presence_below
        n_neighbourhoods = len(sample.context.near_observed)
        levels = [PRIOR_LOG_TRUST] * n_neighbourhoods + [PRIOR_LOG_SIZE, PRIOR_LOGIT_KEPT]
        scalars = np.append(np.zeros(N_SCALARS - 2), PRIOR_LOGIT_RANGE)
        self.prior_mean = np.append(np.repeat(levels, len(KNOTS)), scalars)
        self.precision = _prior_precision(len(levels), varying=dropout == "varying")
        if logit_kept is not None:
            held = np.arange(len(self.prior_mean))[-N_SCALARS - len(KNOTS) : -N_SCALARS]
            self.prior_mean[held] = logit_kept
            self.precision[held, held] += HELD_SD**-2
        # The sample holds no more information than its own non-zero pairs.
        nonzero_weight = sample.weight[sample.count > 0]
        self.weight = sample.weight / (nonzero_weight.mean() if len(nonzero_weight) else 1)
        self.knots = knot_weights(sample.context.distance.max())[sample.context.distance]

    def model(self, shift: Array) -> CountModel:
        curves, slopes, ends = np.split(self.prior_mean + shift, [-N_SCALARS, -2])
        varying = self.dropout == "varying"
        curves = curves.reshape(-1, len(KNOTS))
        return CountModel(
            log_trust=curves[:-2],
            log_size=curves[-2],
            logit_kept=None if self.dropout == "none" else curves[-1],
            kept_slopes=slopes[N_MEAN_SLOPES:] if varying else None,
            mean_slopes=slopes[:N_MEAN_SLOPES] if varying else None,
            dropout_range=MAX_DROPOUT * (likelihood.dropout_of(ends) if varying else np.arange(2)),
        )

    def loss(self, shift: Array) -> tuple[float, Array]:
        """The value and its gradient."""
        pull = self.precision @ shift
        each, by_knot, by_scalar = _log_likelihood_and_scores(
            self.model(shift), self.sample, self.presence_below
        )
        score = np.append((by_knot * self.weight) @ self.knots, by_scalar @ self.weight)
        return shift @ pull / 2 - self.weight @ each, pull - score

    def information(self, shift: Array) -> Array:
        _, by_knot, by_scalar = _log_likelihood_and_scores(
            self.model(shift), self.sample, self.presence_below
        )
        each = np.vstack([*(row * self.knots.T for row in by_knot), by_scalar])
        return (each * self.weight) @ each.T + self.precision


def _descend(
    posterior: _Posterior, shift: Array, iterations: int, losses: list[float]
) -> tuple[Array, bool]:
    """L-BFGS, whitened where it starts: parameters differ vastly in how well they are known."""
    step = np.linalg.inv(np.linalg.cholesky(posterior.information(shift))).T

    def objective(white: Array) -> tuple[float, Array]:
        if abs(shift + step @ white).max() > LARGEST_SHIFT:  # a wall, before anything overflows
            return losses[0] + white @ white / 2, white
        loss, gradient = posterior.loss(shift + step @ white)
        return loss, gradient @ step

    result = minimize(
        objective,
        np.zeros(len(shift)),
        jac=True,
        method="L-BFGS-B",
        callback=lambda intermediate_result: losses.append(intermediate_result.fun),
        options={"maxiter": iterations, "gtol": 0.2, "ftol": 1e-6},
    )
    return shift + step @ result.x, result.nit < iterations


def _prior_precision(n_curves: int, varying: bool) -> Array:
    """Curves are random walks along the knots. Unless it is `varying`, dropout's is held flat."""
    steps = np.diff(np.eye(len(KNOTS)), axis=0)
    step_sds = [PRIOR_STEP_SD] * (n_curves - 1) + [PRIOR_STEP_SD if varying else HELD_SD]
    level = np.eye(len(KNOTS)) / (len(KNOTS) * PRIOR_SD**2)
    curves = (level + steps.T @ steps / sd**2 for sd in step_sds)
    scalar_sds = np.repeat([PRIOR_SLOPE_SD, PRIOR_RANGE_SD], [N_SCALARS - 2, 2])
    return block_diag(*curves, np.diag(scalar_sds**-2))


def _log_likelihood_and_scores(
    model: CountModel, sample: PairSample, presence_below: float
) -> tuple[Array, Array, Array]:
    """For each pair: log P(count), its derivatives by each curve, and those by the scalars."""
    count, context = sample.count, sample.context
    intensity, dropout, size = model.predict(context)
    unmasked = np.where(count > 0, 1, likelihood.unmasked_probability(intensity, dropout, size))
    by_mean, by_logit = likelihood.scores(unmasked, 1 - unmasked, count, intensity, dropout, size)
    log_probability = likelihood.log_probability(count, intensity, dropout, size)
    if (merely := (count > 0) & (context.expected < presence_below)).any():
        # The scores of a zero and of all other counts average to nothing.
        present = -np.expm1(likelihood.log_zero_probability(intensity, size)) + 1e-300
        log_probability = np.where(merely, np.log((1 - dropout) * present), log_probability)
        unmasked, count = np.where(merely, 1 - 1 / present, unmasked), np.where(merely, 0, count)
        by_mean = (count - unmasked * intensity) / (1 + intensity / size)
    # The mean is fixed, so more dropout means a higher λ.
    by_dropout = (by_mean - by_logit / (dropout + 1e-300)) / (1 - dropout)
    least, most = model.dropout_range
    place = (dropout - least) / (most - least + 1e-300)
    by_logit = -by_dropout * (dropout - least) * (1 - place)
    by_size = digamma(count + size) - digamma(size) - np.log1p(intensity / size)
    by_size = size * unmasked * by_size - by_mean
    observed, expected = model.local_totals(context)
    trust = np.exp(model.at(model.log_trust, context))
    by_trust = [
        by_mean * weight * (near / observed - near_expected / expected)
        for weight, near, near_expected in zip(trust, *context[-2:], strict=True)
    ]
    by_scalar = np.zeros((N_SCALARS, len(count)))
    if model.kept_slopes is not None:
        by_scalar[:N_MEAN_SLOPES] = by_mean * np.array(mean_covariates(context))
        by_scalar[N_MEAN_SLOPES:-2] = by_logit * np.array(dropout_covariates(context))
        by_scalar[-2] = -by_dropout * (1 - place) * least * (1 - least / MAX_DROPOUT)
        by_scalar[-1] = -by_dropout * place * most * (1 - most / MAX_DROPOUT)
    return (
        log_probability,
        np.array([*by_trust, by_size, by_logit]),
        by_scalar,
    )
