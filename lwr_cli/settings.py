"""The model's settings: one frozen record, checked once."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal, get_args

from lwr_cli import limits
from lwr_cli.errors import InputError
from lwr_cli.shape_settings import Shapes

KernelName = Literal["gaussian", "tricube", "epanechnikov"]
FamilyName = Literal["gaussian", "binomial", "poisson"]
Interval = Literal["confidence", "prediction"]
Variance = Literal["local", "constant"]
Criterion = Literal["score", "aicc", "loo", "valid"]
Direction = Literal["higher", "lower", "either"]
Shape = Literal["log", "sine", "surface", "classes"]

type Tau = float | tuple[float, ...]  # a tuple for several predictors


@dataclass(frozen=True)
class Settings:
    """Exactly one of `tau` and `span` is set. Either may be "auto", until it is chosen."""

    tau: tuple[float, ...] | Literal["auto"] | None = "auto"
    span: float | Literal["auto"] | None = None
    kernel: KernelName | None = None
    degree: int = 1
    robust: int = 0
    family: FamilyName = "gaussian"
    is_adaptive: bool = False  # tau is the least of those along x, and the ends are straight
    is_degree_free: bool = False  # the degree is chosen with the bandwidth
    profile: Callable[[Any], Any] | None = None  # with one predictor, x -> the factor on tau
    shapes: Shapes = field(default_factory=Shapes)

    def __post_init__(self) -> None:
        self._check_bandwidth()
        check_choice("kernel", self.kernel_name, KernelName)
        check_choice("family", self.family, FamilyName)
        check_count("degree", self.degree, 0, 3)
        check_count("robust", self.robust, 0, limits.ROBUST_REFITS)
        self.shapes.check_family(self.family)
        if self.robust and self.family != "gaussian":
            raise InputError(
                f"--robust would treat the rare values of a {self.family} response as outliers. "
                "Leave it out, or use --family gaussian."
            )

    @classmethod
    def of(cls, tau: Any, span: Any, degree: int | None = None, **others: Any) -> Settings:
        """From loose values: tau is a number, several, "auto", or "adaptive", the default."""
        is_adaptive = tau == "adaptive" if isinstance(tau, str) else tau is None and span is None
        others |= {"is_adaptive": is_adaptive, "is_degree_free": is_adaptive and degree is None}
        if is_adaptive:
            tau = "auto"
        elif not isinstance(tau, str | None):
            tau = tuple(map(float, tau if isinstance(tau, Iterable) else [tau]))
        if span is not None:
            span = _as_span(span)
        return cls(tau, span, degree=1 if degree is None else degree, **others)

    def each(self, taus: Iterable[Any] | None, spans: Iterable[Any] | None) -> list[Settings]:
        """These settings with each of the bandwidths, or with "auto" if there are none."""
        shared = replace(self, is_adaptive=False, is_degree_free=False)
        if taus is not None and spans is not None:
            raise InputError("taus and spans cannot be compared in one sweep. Give only one list.")
        if taus is None and spans is None:
            return [shared]
        widths = [self.of(tau, None) for tau in (() if taus is None else taus)]
        widths += [self.of(None, span) for span in (() if spans is None else spans)]
        if len(widths) > 1 and any(width.is_automatic for width in widths):
            raise InputError("auto cannot be part of a list. Give it alone, or give numbers.")
        return [replace(shared, tau=width.tau, span=width.span) for width in widths]

    def wider(self, factor: float) -> Settings:
        """With the chosen tau or span multiplied by the factor."""
        if isinstance(self.tau, tuple):
            return replace(self, tau=tuple(factor * tau for tau in self.tau))
        return replace(self, span=min(1, factor * (self.fraction or 1)))

    def check_predictors(self, count: int) -> None:
        if isinstance(self.tau, tuple) and len(self.tau) not in (1, count):
            raise InputError(
                f"tau has {len(self.tau)} values for {count} predictor{'s' * (count > 1)}. Give "
                "one, or one a predictor. To compare several, use lwr sweep --taus."
            )

    def _check_bandwidth(self) -> None:
        if (self.tau is None) == (self.span is None):
            raise InputError("tau and span both set the neighbourhood. Give only one of them.")
        for tau in self.tau if isinstance(self.tau, tuple) else ():
            if not tau > 0:
                raise InputError(f"tau is {tau:g}. Give a width above 0, or inf, or auto.")
        if self.span is not None and self.span != "auto" and not 0 < self.span <= 1:
            raise InputError(
                f"span is {self.span:g}. Give a fraction of the rows in (0, 1], such as 0.3."
            )

    @property
    def fraction(self) -> float | None:
        """The span, once it is chosen."""
        return None if self.span is None else float(self.span)

    @property
    def kernel_name(self) -> KernelName:
        return self.kernel or ("gaussian" if self.span is None else "tricube")

    @property
    def is_automatic(self) -> bool:
        return "auto" in (self.tau, self.span)

    @property
    def is_global(self) -> bool:
        return isinstance(self.tau, tuple) and all(map(math.isinf, self.tau))


@dataclass(frozen=True)
class BandSettings:
    interval: Interval = "confidence"
    level: float = 0.95
    variance: Variance = "local"

    def __post_init__(self) -> None:
        check_choice("interval", self.interval, Interval)
        check_choice("variance", self.variance, Variance)
        if not 0 < self.level < 1:
            raise InputError(f"level is {self.level:g}. Give a fraction in (0, 1), such as 0.95.")


@dataclass(frozen=True)
class CheckSettings:
    worse: Direction
    least_change: float
    is_relative: bool  # the least change is a share of the baseline
    last: int

    @classmethod
    def of(cls, worse: Direction, min_change: float | str, last: int) -> CheckSettings:
        check_choice("worse", worse, Direction)
        check_count("last", last, 1, limits.RECENT_RUNS)
        text = str(min_change).strip()
        is_relative = text.endswith("%")
        with suppress(ValueError):
            if 0 <= (amount := float(text.removesuffix("%"))) < math.inf:
                return cls(worse, amount / 100 if is_relative else amount, is_relative, last)
        raise InputError(
            f"The least change is {min_change!r}. Give a share of the baseline, such as 5%, or an "
            "amount of y, such as 0.2."
        )


def one_or_all(taus: Iterable[float]) -> Tau:
    first, *others = map(float, taus)
    return (first, *others) if others else first


def _as_span(given: Any) -> float | str:
    try:
        return "auto" if str(given).lower() == "auto" else float(given)
    except TypeError, ValueError:
        raise InputError(f"span is {given!r}. Give a number, or auto.") from None


def check_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that is not in the Literal type `choices`."""
    if value not in get_args(choices):
        raise InputError(f"{name} is {value!r}. Choose from {', '.join(get_args(choices))}.")


def check_count(name: str, value: object, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{name} is {value}. Give a whole number from {least} to {most:,}.")


LINE = Settings((math.inf,))  # or with several predictors, the plane
