"""A stock ledger."""

import argparse
import re
import sys
from collections import Counter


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


def levels():
    stock = Counter()
    for number, item, quantity, price in movements(sys.stdin):
        stock[item] += quantity if price else -quantity
        if stock[item] < 0:
            sys.exit(f"line {number}: not enough {item}")
    return stock


def print_levels(_):
    for item, quantity in sorted(levels().items()):
        print(item, quantity)


def main():
    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(required=True)
    commands.add_parser("levels").set_defaults(run=print_levels)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
