import numpy as np
import pytest

from lwr_cli.contraction import einsum

GRAM = "ibr,jbr,br,bqr->ijbq"


def operands(subscripts, queries):
    sizes = {"i": 3, "j": 3, "b": 2, "q": queries, "r": 7, "p": 4}
    random = np.random.default_rng(0)
    inputs = subscripts.split("->")[0].split(",")
    return [random.normal(size=[sizes[index] for index in indices]) for indices in inputs]


@pytest.mark.parametrize(
    "subscripts", ["ibr,bqr->ibq", "ibq,ibr->bqr", "ijb,jbq->ibq", "br,bqr->bq", "ipr,jpr->pij"]
)
def test_a_product_is_numpys(subscripts):
    given = operands(subscripts, queries=5)
    np.testing.assert_allclose(einsum(subscripts, *given), np.einsum(subscripts, *given))


@pytest.mark.parametrize("queries", [1, 5])
def test_the_symmetric_product_is_numpys(queries):
    design, _, *others = operands(GRAM, queries)
    given = design, design, *others
    np.testing.assert_allclose(einsum(GRAM, *given), np.einsum(GRAM, *given))
