"""Chooses the bandwidth: on a few hundred pooled points, and on more only where they show more."""

import math
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array, rounded
from lwr_cli.core.fitting.data import Data
from lwr_cli.core.fitting.gaps import wide_gaps
from lwr_cli.core.fitting.profile import Profile
from lwr_cli.core.fitting.smoother import Smoother
from lwr_cli.core.fitting.wrapping import Copies, WrappedProfile
from lwr_cli.core.kernels import KERNELS
from lwr_cli.core.selection import thinning
from lwr_cli.core.selection.adaptive import adapt
from lwr_cli.core.selection.floor import Floor
from lwr_cli.core.selection.judge import Judge
from lwr_cli.core.selection.pilot import without_outliers
from lwr_cli.core.selection.pooling import Pool
from lwr_cli.core.selection.search import DIGITS, search, widest_taus
from lwr_cli.settings import LINE, Settings

FREE_DEGREES = (1, 2)
MOST_CURVED_AXES = 3  # with more predictors, a local quadratic has too many terms to pay
LINE_CREDIT = 0.7  # a curve's df leaves out the choice of its taus, so it must win by this much
WIDEST_IN_PERIOD = 0.5  # a wider tau is as flat, and needs more copies of the rows
NARROWEST_TREND = 0.3  # of the longest season, as STL's usual trend window is

# What a finer pool may show.
PATTERN = 0.25  # a correlation between neighbours' misses; less cannot pay for a narrow curve
PROBES = (6, 2)  # the taus of the narrow curves that are then tried, in steps between points
CELLS_IN_EXTENT = 0.3  # of the cells along an axis of a surface
DETAIL_PROBE = 0.4  # of such a cell: the tau that is tried on the next pool
UNEXPLAINED = 2  # times the variance within its cells: chance leaves the means within about 1.1

# Data with next to no noise has no best bandwidth, so the search ends once the curve is close.
CLOSE = 0.02  # its misses, as a share of a straight line's
QUIET = 0.3  # and the typical row's noise, as a share of them
FEW_POINTS = 10  # with no more, noise cannot be told from the curve
FAITHFUL = 0.005  # the misses of a surface, as a share of a plane's
LAST_NARROWING = 0.4  # leaves a quarter of the misses at a corner, and a fortieth elsewhere


def choose_bandwidth(data: Data, settings: Settings) -> Settings:
    """The settings, with an automatic bandwidth replaced by the one of least score."""
    if not settings.is_automatic:
        return settings
    if data.period and settings.is_adaptive:
        return _around_a_period(data, data.period, settings)
    chosen = _of_least_score(data, settings)
    if seasons := settings.shapes.seasons:
        return _as_trend(data, chosen, max(season.length for season in seasons))
    return chosen


def _around_a_period(data: Data, period: float, settings: Settings) -> Settings:
    """The choice is local, so it can be made on two turns of the rows, laid out straight."""
    copies = Copies.of(data.rows, period, -period / 2, period + period / 2)
    straight = replace(data.coordinates, period=None)
    turns = replace(data.subset(copies.sources), rows=copies.rows, coordinates=straight)
    chosen = _of_least_score(turns, settings)
    if isinstance(chosen.tau, tuple) and chosen.tau[0] >= period:
        return replace(chosen, tau=(math.inf,), degree=0, profile=None)
    chosen = _clipped(chosen, 0, WIDEST_IN_PERIOD * period)
    return replace(chosen, profile=chosen.profile and WrappedProfile(chosen.profile, period))


def _as_trend(data: Data, chosen: Settings, cycle: float) -> Settings:
    """No narrower than leaves the longest `cycle` to its season."""
    least = NARROWEST_TREND * cycle * KERNELS[chosen.kernel_name].gaussian_tau
    if chosen.span:
        share = 2 * least / float(np.ptp(data.box))
        return replace(chosen, span=min(1, max(float(chosen.span), rounded(share, DIGITS))))
    return _clipped(chosen, rounded(least, DIGITS), math.inf)


def _clipped(chosen: Settings, low: float, high: float) -> Settings:
    assert isinstance(chosen.tau, tuple)
    (tau,) = chosen.tau
    if not isinstance(chosen.profile, Profile):
        return replace(chosen, tau=(min(max(tau, low), high),))
    factor, profile = chosen.profile.clipped(low / tau, high / tau)
    return replace(chosen, tau=(factor * tau,), profile=profile)


def _of_least_score(data: Data, settings: Settings) -> Settings:
    if (few := thinning.sample(data)) is not data:
        return thinning.for_all_rows(_of_least_score(few, settings), few, data)
    plain = replace(settings, robust=0)
    finest = Judge.of(without_outliers(data, settings), plain)
    each = [plain]
    if settings.is_degree_free and data.axes <= MOST_CURVED_AXES:
        each = [replace(plain, degree=degree) for degree in FREE_DEGREES]
    best = _best_surface(finest, each) if data.axes > 1 else _best_curve(finest, each, data.box)
    return replace(best, robust=settings.robust)


def _best_surface(finest: Judge, each: list[Settings]) -> Settings:
    judges = finest.coarse_to_fine()
    last = next(judges)
    found = [search(last, settings) for settings in each]
    best = last.best(found)
    for level, finer in enumerate(judges):
        if _is_resolved(best, last):
            if level and not _misses_whole_cells(best, last, finest.pool):
                break
            found = [best]
            if _is_hiding_detail(finer, best, last):  # a search from the wide side would give up
                found.append(search(finer, _as_narrow_as_the_probe(each[-1], last)))
        elif level and _is_faithful(best, last):
            break
        else:  # detail that is finer still favours the higher degree
            found = [search(finer, near) for near in dict.fromkeys([best, found[-1]])]
        best = finer.best(found)
        last = finer
    return best


def _cell_widths(judge: Judge) -> Array:
    points = judge.pool.points
    return np.asarray(points.extent / (CELLS_IN_EXTENT * math.sqrt(len(points))))


def _is_resolved(best: Settings, judge: Judge) -> bool:
    """Whether a surface's bandwidth is wider than the cells of its pool."""
    widths = Smoother.of(judge.data, replace(best, is_adaptive=False)).widths(judge.pool.points)
    return bool((np.median(widths, axis=1) > _cell_widths(judge)).all())


def _misses_whole_cells(best: Settings, judge: Judge, finest: Pool) -> bool:
    """Whether a surface misses the cells' means by more than the scatter within them explains."""
    pool = judge.pool
    misses = np.nanmean(np.square(pool.y - judge.fit(best)[0]) * pool.weights)
    scatter = np.square(finest.y) @ finest.weights - np.square(pool.y) @ pool.weights
    return bool(misses > UNEXPLAINED * scatter / (len(finest) - len(pool)))


def _is_hiding_detail(finer: Judge, best: Settings, coarse: Judge) -> bool:
    """Whether a surface that is narrower than the coarse cells does better."""
    probe = _as_narrow_as_the_probe(Settings(family=best.family), coarse)
    return finer.score(probe) < finer.score(best)


def _as_narrow_as_the_probe(settings: Settings, coarse: Judge) -> Settings:
    if settings.span:  # a circle that reaches one cell to each side
        return replace(settings, span=math.pi / len(coarse.pool))
    widths = DETAIL_PROBE * KERNELS[settings.kernel_name].gaussian_tau * _cell_widths(coarse)
    return replace(settings, tau=tuple(widths.tolist()))


def _is_faithful(best: Settings, judge: Judge) -> bool:
    """Whether a surface misses its points by less than anyone could see."""
    plane = replace(LINE, family=best.family)
    ours, flat = (judge.verdict(*judge.fit(settings)).noise for settings in (best, plane))
    return bool(ours < FAITHFUL**2 * flat)


def _best_curve(finest: Judge, each: list[Settings], ends: Array) -> Settings:
    judges = finest.coarse_to_fine()
    last = next(judges)
    edges = np.append(ends, wide_gaps(np.union1d(ends, finest.pool.x)))
    best = last.best([_chosen(last, settings, edges) for settings in each])
    if best.is_adaptive:  # a mean of rungs is never quite straight
        line = replace(each[0], tau=tuple(widest_taus(last.data).tolist()))
        best = line if last.score(line) <= last.score(best) + LINE_CREDIT else best
    if last.parts_the_classes(best):
        return best
    for judge in list(judges) or [last]:
        sketch = _sketch(last.pool.x, last.fit(best)[0], judge.pool)
        if _is_close(judge, sketch):
            return _narrowed(judge, best, edges)
        if judge is not last and _shows_more(judge, best, sketch, each[-1].degree):
            # Detail this fine stands far above the noise, where the higher degree wins.
            best = judge.best([best, _chosen(judge, each[-1], edges)])
            last = judge
    return best


def _chosen(judge: Judge, settings: Settings, edges: Array) -> Settings:
    if settings.is_adaptive and len(judge.pool) > 2:
        return adapt(judge, settings, edges)
    return search(judge, settings)


def _sketch(x: Array, fit: Array, pool: Pool) -> Array:
    """A coarser pool's fit at these points, with no solve. Past its ends, it has no misses."""
    sketch = np.interp(pool.x, x, fit, left=np.nan, right=np.nan)
    return np.where(np.isnan(sketch), pool.y, sketch)


def _shows_more(judge: Judge, best: Settings, sketch: Array, degree: int) -> bool:
    """Whether the misses have a pattern that a narrow curve gains on, as it does not on serial
    noise. The cheapest test comes first."""
    if judge.correlation(sketch) < PATTERN:
        return False
    if judge.correlation(judge.fit(best)[0]) < PATTERN:
        return False
    spacing = float(np.median(np.diff(judge.pool.x)))
    narrow = (Settings((spacing * steps,), degree=degree, family=best.family) for steps in PROBES)
    to_beat = judge.score(best)
    return any(judge.score(probe) < to_beat for probe in narrow)


def _is_close(judge: Judge, fit: Array) -> bool:
    pool = judge.pool
    if not judge.family.is_linear or len(pool) <= FEW_POINTS:
        return False
    misses = np.square(pool.y - fit) @ pool.weights
    noise = np.median(judge.rough / pool.counts) * len(pool)
    if not noise < QUIET**2 * misses:
        return False
    line, _ = judge.fit(LINE)
    return bool(misses < CLOSE**2 * np.square(pool.y - line) @ pool.weights)


def _narrowed(judge: Judge, best: Settings, edges: Array) -> Settings:
    if best.span:
        return replace(best, span=rounded(LAST_NARROWING * float(best.span), DIGITS))
    (taus,) = LAST_NARROWING * Smoother.of(judge.data, best).widths(judge.pool.points)
    if best.is_adaptive:
        return Floor(judge, best).settled(taus, edges)
    return replace(best, tau=(rounded(taus[0], DIGITS),))
