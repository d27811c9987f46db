import sys

USAGE = """Usage: tally COMMAND [OPTION] < NUMBERS

Commands:
  sum      add the numbers
  range    print the smallest and the largest
  sort     print the numbers in order

Options:
  --hex       print in hexadecimal
  -o FILE     write to a file
  --help      print this text"""


def fail(message, code):
    print(f"tally: {message}", file=sys.stderr)
    sys.exit(code)


def read_numbers():
    numbers = []
    for word in sys.stdin.buffer.read().split():
        for start in range(0, len(word), 31):
            text = word[start : start + 31].partition(b"\0")[0]
            if not text[text.startswith((b"+", b"-")) :].isdigit() or abs(int(text)) > 1_000_000:
                fail("not a number in range", 1)
            if len(numbers) == 100:
                fail("too many numbers", 1)
            numbers.append(int(text))
    return sorted(numbers) or fail("no numbers", 1)


def main(arguments):
    command, path, spelled = None, None, str
    while arguments:
        word = arguments.pop(0)
        if word == "--help":
            return print(USAGE)
        if word == "--hex":
            spelled = hex
        elif word == "-o" and arguments:
            path = arguments.pop(0)
        elif command is None:
            command = word
        else:
            fail("expected one command", 2)
    if command is None:
        fail("expected one command", 2)
    numbers = read_numbers()
    rows = {
        "sum": [("sum: ", sum(numbers))],
        "range": [("min: ", numbers[0]), ("max: ", numbers[-1])],
        "sort": [("", number) for number in numbers],
    }.get(command) or fail("no such command", 2)
    try:
        with open(1 if path is None else path, "w") as out:
            out.writelines(f"{label}{spelled(number)}\n" for label, number in rows)
    except OSError:
        fail("cannot write the file", 1)


main(sys.argv[1:])
