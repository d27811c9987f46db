import pytest


def test_arrivals_add_up(stockroom):
    assert stockroom("in rope 3 2\nin rope 4 2.5\n", "levels") == (0, "rope 7\n", "")


def test_items_are_sorted(stockroom):
    assert stockroom("in tape 1 1\nin glue 9 1\nout glue 2\n", "levels") == (0, "glue 7\ntape 1\n", "")


def test_an_emptied_item_is_listed(stockroom):
    assert stockroom("in saw 2 19.90\nout saw 2\n", "levels") == (0, "saw 0\n", "")


@pytest.mark.functionality
def test_comments_spacing_and_case(stockroom):
    assert stockroom("# March\n\n  in\tPeg  5 1\nout PEG 1", "levels") == (0, "peg 4\n", "")


@pytest.mark.error
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sell peg 1", "bad movement"),
        ("in peg 1", "bad movement"),
        ("out peg 0", "bad quantity"),
        ("in peg 1 -2", "bad price"),
        ("out Peg 6", "not enough peg"),
    ],
)
def test_a_faulty_line(stockroom, line, message):
    assert stockroom(f"in peg 5 1\n\n{line}\n", "levels") == (1, "", f"line 3: {message}\n")
