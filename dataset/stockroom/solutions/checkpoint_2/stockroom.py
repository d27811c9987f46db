"""A stock ledger."""

import argparse
import re
import sys
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal


def movements(lines):
    """Each line's number, item, quantity and price. What goes out has no price."""
    for number, line in enumerate(lines, 1):
        fields = line.split()
        if not fields or fields[0].startswith("#"):
            continue
        if (fields[0], len(fields)) not in (("in", 4), ("out", 3)):
            sys.exit(f"line {number}: bad movement")
        if not re.fullmatch("0*[1-9][0-9]*", fields[2]):
            sys.exit(f"line {number}: bad quantity")
        price = fields[3] if fields[0] == "in" else None
        if price and not re.fullmatch(r"[0-9]+(\.[0-9]+)?", price):
            sys.exit(f"line {number}: bad price")
        yield number, fields[1].lower(), int(fields[2]), price


def lots(method="fifo"):
    """For each item, the [quantity, price] pairs that remain."""
    stock, end = defaultdict(list), 0 if method == "fifo" else -1
    for number, item, quantity, price in movements(sys.stdin):
        if price:
            stock[item].append([quantity, Decimal(price)])
        while quantity and not price:
            if not stock[item]:
                sys.exit(f"line {number}: not enough {item}")
            taken = min(quantity, stock[item][end][0])
            quantity -= taken
            stock[item][end][0] -= taken
            if not stock[item][end][0]:
                del stock[item][end]
    return stock


def levels():
    return {item: sum(quantity for quantity, _ in held) for item, held in lots().items()}


def print_levels(_):
    for item, quantity in sorted(levels().items()):
        print(item, quantity)


def print_value(options):
    total = Decimal("0.00")
    for item, held in sorted(lots(options.method).items()):
        cost = Decimal(sum(quantity * price for quantity, price in held)).quantize(Decimal("0.01"), ROUND_HALF_UP)
        total += cost
        print(item, sum(quantity for quantity, _ in held), cost)
    print("total", total)


def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    commands.add_parser("levels").set_defaults(run=print_levels)
    value = commands.add_parser("value")
    value.add_argument("--method", choices=("fifo", "lifo"), default="fifo")
    value.set_defaults(run=print_value)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
