from itertools import product

import numpy as np
import pytest

from rsaframe_plugins.combiners.dag import Dag1, Dag2, Dag3
from rsaframe_plugins.combiners.jury import Jury

# The winner of B/I, of E/B and of I/E; then what dag1, dag2 and dag3 choose. They differ only on the two cycles.
TRUTH_TABLE = {
    "BBI": "BBB", "BBE": "BBB", "IBI": "III", "IEI": "III", "BEE": "EEE", "IEE": "EEE",
    "BEI": "EIB", "IBE": "EIB",
}  # fmt: skip


@pytest.mark.parametrize("winners", ["".join(row) for row in product("BI", "BE", "IE")])
def test_each_dag_follows_its_truth_table(winners):
    margins = np.array([[1.0 if winner == higher else -1.0 for winner, higher in zip(winners, "IEE", strict=True)]])
    assert "".join("BIE"[dag().combine(margins, 3)[0][0]] for dag in (Dag1, Dag2, Dag3)) == TRUTH_TABLE[winners]


def test_the_jury_sums_signed_margins():
    assert [tuple(contest) for contest in Jury().contests(3)[2:4]] == [((2,), (1,)), ((0,), (1, 2))]
    states, scores = Jury().combine(np.array([[1.0, 2, 4, 10, 20, -40]]), 3)
    assert (states.tolist(), scores.tolist()) == ([1], [[-1 - 2 + 10, 1 - 4 + 20, 2 + 4 - 40]])
    assert len(Jury().contests(2)) == 1
