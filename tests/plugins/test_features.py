import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rsaframe import Chain
from rsaframe.alphabet import AMINO_ACIDS, codes
from rsaframe.windows import Windows
from rsaframe_plugins.descriptors import long_range
from rsaframe_plugins.encoders.alignment import measures
from rsaframe_plugins.encoders.pssm import Pssm
from rsaframe_plugins.tasks.accessibility import ThreeStates, TwoStates


def brute_force(sequence, window, preferences, cutoff):
    half, index = window // 2, [AMINO_ACIDS.index(a) for a in sequence]
    scale = (long_range.ROSE - 0.52) / 0.39
    bell = [np.exp(-(z**2) / 100) for z in range(-half, half + 1)]

    def inside(i):
        return [z for z in range(-half, half + 1) if 0 <= i + z < len(index)]

    def hydrophobicity(i):
        return sum(scale[index[i + z]] * bell[z + half] for z in inside(i)) / sum(bell)

    for i in range(len(index)):
        remote = [j for j in range(half, len(index) - half) if abs(i - j) >= window]
        energies = [round(sum(preferences[index[i + z], index[j + z]] for z in inside(i)), 6) for j in remote]
        if remote and max(energies) >= round(cutoff * window, 6):
            yield max(energies) / (2 * window), hydrophobicity(i), hydrophobicity(remote[np.argmax(energies)])
        else:
            yield 0, hydrophobicity(i), 0


@given(
    st.integers(1, 70).flatmap(lambda n: st.text("CEKLVG", min_size=n, max_size=n)),
    st.sampled_from([1, 3, 7, 15]),
    st.sampled_from([0, 1.2]),
    st.sampled_from([1, 2**21]),
)
def test_long_range_equals_brute_force(sequence, window, cutoff, tile):
    descriptor = long_range.LongRange(cutoff=cutoff)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(long_range, "TILE_ENTRIES", tile)
        (ours,) = descriptor.describe([Chain("x", sequence)], window)
    assert ours == pytest.approx(np.array(list(brute_force(sequence, window, descriptor.preferences, cutoff))))


def test_windows_have_spacers_and_never_cross_chains():
    windows = Windows([np.array([[2.0], [3]]), np.array([[4.0]])], [[np.array([[7], [8]]), np.array([[9]])]], 3)
    assert windows.take(np.arange(3)).tolist() == [[0, 1, 2, 0, 3, 0, 7], [2, 0, 3, 0, 0, 1, 8], [0, 1, 4, 0, 0, 1, 9]]
    edge = 1 + np.exp(-1 / 100)
    assert windows.feature_weights() == pytest.approx([edge, 1, 2, 1, edge, 1, 1])


def test_scores_are_clipped_and_mapped_to_the_unit_range():
    (encoded,) = Pssm().encode([Chain("x", "A", profile=np.array([[-9, -7, 0, 3.5, 12] * 4]))])
    assert encoded[0, :5].tolist() == [0, 0, 0.5, 0.75, 1]


def test_labels_follow_the_thresholds_and_the_scale():
    chain = Chain("x", "GGGGGG", asa=np.array([0, 7, 20.9, 21, 31, np.nan]))  # of 84 Å², or 104 on Tien's scale
    for task, expected in (
        (TwoStates(), [0, 0, 0, 1, 1]),
        (TwoStates(threshold=0), [0, 1, 1, 1, 1]),
        (TwoStates(scale="tien"), [0, 0, 0, 0, 1]),
        (ThreeStates(), [0, 0, 1, 1, 2]),
    ):
        np.testing.assert_array_equal(task.labels(chain), [*expected, np.nan])


def test_alignment_measures_mark_where_the_relatives_end():
    query = "ACDEFGHIKLMNPQRSTVWY" * 6
    rows = [query] + [query[:60] + "-" * 60, "-" * 60 + query[60:]] * 4
    found = measures(np.array([codes(row) for row in rows]))
    assert ((found >= 0) & (found <= 1)).all()
    assert found[59, 3] > 0.8 and found[20, 3] == 0
    assert found[59, 4] < 0.3 and found[20, 4] == pytest.approx(1)
    assert found[59, 5] < 0.2
