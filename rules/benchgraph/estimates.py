"""Estimates from repeated attempts."""

from collections.abc import Sequence
from math import comb
from statistics import fmean, stdev


def pass_at_k(attempts: int, successes: int, k: int) -> float:
    """The unbiased estimate of the chance that one of `k` attempts succeeds. Needs `k` <= `attempts`."""
    if not (0 <= successes <= attempts and 1 <= k <= attempts):
        raise ValueError(f"pass@{k} is undefined for {successes} of {attempts} attempts")
    return 1 - comb(attempts - successes, k) / comb(attempts, k)


def interval(samples: Sequence[float], lowest: float = 0) -> tuple[float, float] | None:
    """Student's 95% interval of the mean, kept between `lowest` and 1. None for fewer than two samples."""
    if (freedom := len(samples) - 1) < 1:
        return None
    quantile = (
        (12.706, 4.303, 3.182, 2.776)[freedom - 1]
        if freedom < 5
        else 1.96 + 2.372 / freedom + 2.823 / freedom**2 + 2.556 / freedom**3
    )
    mean, margin = fmean(samples), quantile * stdev(samples) / len(samples) ** 0.5
    return max(lowest, mean - margin), min(1, mean + margin)
