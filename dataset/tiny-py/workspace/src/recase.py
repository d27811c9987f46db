import re
import sys

USAGE = """Usage: recase STYLE [--prefix TEXT] < NAMES

Commands:
  snake    join the words with underscores
  camel    join the words, each but the first with a capital
  title    separate the words, each with a capital

Options:
  --prefix TEXT   put this before each line
  --help          print this text"""


def styled(style, words):
    if style == "snake":
        return "_".join(words)
    if style == "camel":
        return "".join(words[:1] + [word.capitalize() for word in words[1:]])
    return " ".join(word.capitalize() for word in words)


def main(arguments):
    if "--help" in arguments:
        print(USAGE)
        return 0
    prefix = ""
    if len(arguments) == 3 and arguments[1] == "--prefix":
        prefix, arguments = arguments[2], arguments[:1]
    if arguments not in (["snake"], ["camel"], ["title"]):
        print("recase: expected snake, camel or title", file=sys.stderr)
        return 2
    for line in sys.stdin.buffer.read().split(b"\n"):
        found = re.findall(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+", line)
        if found:
            print(prefix + styled(arguments[0], [word.decode().lower() for word in found]))
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
