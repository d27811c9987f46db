import pytest

LEDGER = "in oil 4 2\nin oil 4 5\nout oil 5\nin wax 1 0.5\n"


def test_oldest_lots_leave_first(stockroom):
    assert stockroom(LEDGER, "value") == (0, "oil 3 15.00\nwax 1 0.50\ntotal 15.50\n", "")


def test_newest_lots_leave_first(stockroom):
    assert stockroom(LEDGER, "value", "--method", "lifo") == (0, "oil 3 6.00\nwax 1 0.50\ntotal 6.50\n", "")


@pytest.mark.functionality
def test_an_empty_ledger(stockroom):
    assert stockroom("", "value") == (0, "total 0.00\n", "")


@pytest.mark.rounding
def test_halves_round_up_before_the_total(stockroom):
    assert stockroom("in a 1 1.005\nin b 1 0.125\n", "value") == (0, "a 1 1.01\nb 1 0.13\ntotal 1.14\n", "")


@pytest.mark.error
def test_a_faulty_ledger(stockroom):
    assert stockroom("out oil 1\n", "value") == (1, "", "line 1: not enough oil\n")
