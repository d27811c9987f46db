import json
import os
from pathlib import Path

import pytest

HARDWARE = Path(os.environ.get("SCBENCH_ASSET_CATALOG", Path(__file__).parents[1] / "catalog"), "hardware.csv")


def test_whole_packs_are_ordered(stockroom):
    code, printed, _ = stockroom("in bolt 51 1\nin nut 100 1\nin hinge 1 1\n", "reorder", HARDWARE)
    assert (code, json.loads(printed)) == (0, {"bolt": 50, "hinge": 4})


def test_the_order_goes_to_a_file(stockroom, tmp_path):
    assert stockroom("", "reorder", HARDWARE, "--output", tmp_path / "order.json") == (0, "", "")
    assert json.loads((tmp_path / "order.json").read_text()) == {"bolt": 100, "hinge": 4, "nut": 250}


@pytest.mark.functionality
def test_columns_in_another_order(stockroom, tmp_path):
    (tmp_path / "paint.csv").write_text("pack,item,minimum\n3,Primer,7\n")
    code, printed, _ = stockroom("", "reorder", tmp_path / "paint.csv")
    assert (code, json.loads(printed)) == (0, {"primer": 9})


@pytest.mark.error
@pytest.mark.parametrize("text", ["item,minimum\n", "item,minimum,pack\npeg,1,0\n"], ids=["column", "pack"])
def test_a_faulty_catalog(stockroom, tmp_path, text):
    (tmp_path / "faulty.csv").write_text(text)
    assert stockroom("", "reorder", tmp_path / "faulty.csv") == (1, "", "bad catalog\n")
