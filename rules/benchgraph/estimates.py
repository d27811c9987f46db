"""Estimates from repeated attempts."""

from math import comb


def pass_at_k(attempts: int, successes: int, k: int) -> float:
    """The unbiased estimate of the chance that one of `k` attempts succeeds. Needs `k` <= `attempts`."""
    if not (0 <= successes <= attempts and 1 <= k <= attempts):
        raise ValueError(f"pass@{k} is undefined for {successes} of {attempts} attempts")
    return 1 - comb(attempts - successes, k) / comb(attempts, k)
