"""The definitions, one query at a time. Slow, plain, and independent of the package."""

import itertools
import math

import mpmath
import numpy as np

KERNELS = {
    "gaussian": lambda u: np.exp(-(u**2) / 2) * (u < 35),
    "tricube": lambda u: np.clip(1 - u**3, 0, None) ** 3,
    "epanechnikov": lambda u: np.clip(1 - u**2, 0, None),
}


def columns(x):
    x = np.asarray(x, dtype=float)
    return x[:, None] if x.ndim == 1 else x


def kernel_weights(x, query, tau=None, span=None, kernel=None):
    kernel = kernel or ("tricube" if span else "gaussian")
    if span is None:
        return KERNELS[kernel](np.linalg.norm((x - query) / tau, axis=1))
    trim = math.ceil(len(x) / 10)
    scale = np.sort(x, axis=0)[trim:-trim].std(axis=0, ddof=1) if x.shape[1] > 1 else 1
    distances = np.linalg.norm((x - query) / scale, axis=1)
    rank = int(span * len(x) + 1e-7) - 1
    radius = np.partition(distances, rank)[rank]
    return KERNELS[kernel](distances / radius * (2.5 if kernel == "gaussian" else 1))


def design(offsets, degree):
    return np.column_stack(
        [
            offsets[:, list(factors)].prod(axis=1)
            for total in range(degree + 1)
            for factors in itertools.combinations_with_replacement(range(offsets.shape[1]), total)
        ]
    )


def operator(x, query, weights=1.0, degree=1, **neighbourhood):
    """The matrix that turns y into the local polynomial's coefficients."""
    roots = np.sqrt(kernel_weights(x, query, **neighbourhood) * weights)
    near = roots > 0
    weighted = design(x[near] - query, degree) * roots[near, None]
    norms = np.linalg.norm(weighted, axis=0)
    norms[norms == 0] = 1
    matrix = np.zeros((weighted.shape[1], len(x)))
    matrix[:, near] = np.linalg.pinv(weighted / norms, rcond=1e-14) * roots[near] / norms[:, None]
    return matrix


def smoother_matrix(x, at=None, **options):
    x = columns(x)
    return np.array([operator(x, q, **options)[0] for q in (x if at is None else columns(at))])


def fit(x, y, at=None, robust=0, weights=1.0, **options):
    robustness = 1.0
    for _ in range(robust):
        residuals = y - fit(x, y, weights=weights * robustness, **options)
        limit = 6 * np.median(np.abs(residuals))
        robustness = np.clip(1 - (residuals / limit) ** 2, 0, None) ** 2
    x, centre = columns(x), np.median(y)
    queries = x if at is None else columns(at)
    rows = (operator(x, q, weights * robustness, **options)[0] for q in queries)
    return centre + np.array([row @ (y - centre) for row in rows])


def slopes(x, y, at, **options):
    x = columns(x)
    return np.array([operator(x, q, **options)[1 : 1 + x.shape[1]] @ y for q in columns(at)])


def likelihood_fit(x, y, at, family, weights=1.0, degree=1, **neighbourhood):
    """Iteratively reweighted least squares, with short steps."""
    x, fits = columns(x), []
    mean = np.exp if family == "poisson" else lambda linear: (1 + np.tanh(linear / 2)) / 2
    for query in columns(at):
        w = kernel_weights(x, query, **neighbourhood) * weights
        near = w > 0
        terms, w, response = design(x[near] - query, degree), w[near], y[near]
        beta = np.zeros(terms.shape[1])
        for _ in range(2000):
            mu = mean(terms @ beta)
            spread = mu if family == "poisson" else mu * (1 - mu)
            step = np.linalg.solve(terms.T * (w * spread) @ terms, terms.T @ (w * (response - mu)))
            change = np.abs(terms @ step * np.sqrt(w / w.max())).max()
            beta += step / max(1, 2 * change)
            if change < 1e-11:
                break
        else:
            raise AssertionError("the oracle did not converge")
        fits.append(mean(beta[0]))
    return np.array(fits)


def precise_fit(x, y, at, tau, degree=1):
    """The Gaussian fit on one predictor in 400 digits, for weights that doubles cannot mix."""
    fits = []
    with mpmath.workdps(400):
        for query in at:
            near = np.abs(x - query) < 35 * tau
            offsets = [(mpmath.mpf(float(value)) - float(query)) / tau for value in x[near]]
            rows = [
                (mpmath.exp(-(u**2) / 2), u, float(v))
                for u, v in zip(offsets, y[near], strict=True)
            ]
            terms = range(min(degree + 1, len(set(x[near]))))
            sums = [sum(w * u**power for w, u, _ in rows) for power in range(2 * len(terms) - 1)]
            gram = [[sums[i + j] for j in terms] for i in terms]
            moments = [sum(w * u**i * v for w, u, v in rows) for i in terms]
            fits.append(float(mpmath.lu_solve(gram, moments)[0]))
    return np.array(fits)


def aicc(x, y, **options):
    matrix = smoother_matrix(x, **options)
    df = np.trace(matrix)
    return np.log(np.mean((y - matrix @ y) ** 2)) + 1 + 2 * (df + 1) / (len(y) - df - 2)


def assert_close(found, expected, y, within=1e-6):
    """By the greatest error, in standard deviations of y."""
    np.testing.assert_allclose(found, expected, rtol=0, atol=within * np.std(y), equal_nan=False)
