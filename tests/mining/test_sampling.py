from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchgraph.errors import InputError
from benchgraph.mining.sampling import Item, draw


def population(sizes):
    return [
        Item(f"r{r}", kind, f"{kind}{n}")
        for r, size in enumerate(sizes)
        for kind in ("caller", "callee")
        for n in range(size)
    ]


def test_300_split_in_two_keeps_each_repositorys_share():
    items, quotas = population([600, 300, 99, 1]), {"caller": 150, "callee": 150}
    chosen = draw(items, quotas, 0)
    assert Counter(item.benchmark for item in chosen if item.type == "caller") == {
        "r0": 89,
        "r1": 45,
        "r2": 15,
        "r3": 1,
    }
    assert chosen == draw(items[::-1], quotas, 0) != draw(items, quotas, 1)
    with pytest.raises(InputError, match="1000 caller"):
        draw(items, {"caller": 1001}, 0)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=6), st.data())
def test_the_size_is_exact(sizes, data):
    wanted = data.draw(st.integers(0, sum(sizes)))
    chosen = draw(population(sizes), {"callee": wanted}, 3)
    assert len(set(chosen)) == wanted
    assert len({item.benchmark for item in chosen}) == min(wanted, len(sizes))


def test_the_verb(mined, tmp_path):
    addresses = mined.run("sample", "-n", "2").stdout.split()
    assert [address.partition("-")[0] for address in addresses] == ["shop/callee", "shop/caller"]
    mined.run("sample", "shop", "--split", "callee=3,function=2", "-o", tmp_path / "sample.json")
    assert len({row["task"] for row in mined.json(tmp_path / "sample.json")}) == 5
    assert "already exists" in mined.run("sample", "-n", "2", "-o", tmp_path / "sample.json", expect=2).output
