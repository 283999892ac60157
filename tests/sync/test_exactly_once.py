import pytest

from tests.support.network import FAULTS
from tests.support.simulation import simulate


@pytest.mark.parametrize("seed", [1, 2])
def test_every_review_arrives_once_with_our_additions(tmp_path, seed):
    ended, faults, done = simulate(tmp_path, seed, 300, plain=False)
    assert list(ended) == ["on the server"]
    assert len(faults) >= len(FAULTS) - 1
    assert done["undo"]


@pytest.mark.parametrize(
    ("count", "unknowns"),
    [
        (20, {}),
        (20, {"refuses_late": 409}),
        (100, {"gives_another": True}),
        (100, {"gives_another": True, "refuses_late": 400}),
        (100, {"gives_another": True, "refuses_late": 410, "anonymous": True}),
    ],
)
def test_every_review_arrives_once_or_needs_attention_without_them(tmp_path, count, unknowns):
    ended, faults, _ = simulate(tmp_path, 3, count, plain=True, **unknowns)
    assert ended["on the server"] > count / 2
    assert faults.keys() == set(FAULTS)
