"""Plans made of other plans. None of them knows what the others do."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from lwr_cli.arrays import Array
from lwr_cli.core.engine.estimates import NO_FIT, Estimates, Wanted
from lwr_cli.core.engine.points import Points
from lwr_cli.core.engine.problem import Loads, Plan, Problem
from lwr_cli.progress import tracked

type Planner = Callable[[Problem], Plan]


class Fallbacks:
    """Each planner takes the queries that the ones before it could not vouch for."""

    def __init__(self, problem: Problem, planners: Sequence[Planner]) -> None:
        self.problem = problem
        self.first = planners[0](problem)
        self.others = planners[1:]

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        estimates = self.first.solve(loads, wanted)
        for planner in self.others:
            left = np.flatnonzero(estimates.rank < NO_FIT)
            if not len(left):
                break
            estimates.fill(left, planner(self.problem.rest(left)).solve(loads, wanted))
        return estimates


class Untied:
    """Sorts the queries, and solves tied ones once."""

    def __init__(self, problem: Problem, planner: Planner) -> None:
        x, groups, self.places = problem.queries.distinct
        self.inner = planner(problem.at(Points(x, groups)))

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        return self.inner.solve(loads, wanted).take(self.places)


class Shares:
    """Plans the queries of a mask and the others apart."""

    def __init__(self, problem: Problem, mask: Array, planner: Planner) -> None:
        self.problem = problem
        self.shares = [np.flatnonzero(mask), np.flatnonzero(~mask)]
        self.plans = [planner(problem.at(problem.queries.take(share))) for share in self.shares]

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        estimates = self.problem.blank(wanted)
        for share, plan in zip(self.shares, self.plans, strict=True):
            estimates.fill(share, plan.solve(loads, wanted))
        return estimates


class Slabs:
    """Plans a run of queries at a time, as it is solved, so that only one plan is in memory."""

    def __init__(self, problem: Problem, length: int, planner: Planner) -> None:
        self.problem = problem
        self.slabs = [slice(at, at + length) for at in range(0, len(problem.queries), length)]
        self.planner = planner

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        estimates = self.problem.blank(wanted)
        for slab in tracked(self.slabs, len(self.slabs)):
            queries = Points(self.problem.queries.x[:, slab])
            part = replace(self.problem, queries=queries, is_repeated=False)
            estimates.fill(slab, self.planner(part).solve(loads, wanted))
        return estimates


class OnOtherRows:
    """Solves on `rows` that serve as well as the problem's own, once `carry` has loaded them."""

    def __init__(
        self, problem: Problem, rows: Points, carry: Callable[[Loads], Loads], planner: Planner
    ) -> None:
        self.carry = carry
        self.inner = planner(replace(problem, rows=rows))

    def solve(self, loads: Loads, wanted: Wanted) -> Estimates:
        return self.inner.solve(self.carry(loads), wanted)
