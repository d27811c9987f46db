"""A small library with a git history, for the tests of mining."""

import subprocess
import textwrap

CORE = '''\
import functools
import os

from .words import SEPARATOR


def get(mapping, key):
    """The value under a key, or zero."""
    found = mapping.get(key)
    return 0 if found is None else found


def get_in(mapping, keys):
    """The value under a path of keys."""
    for key in keys:
        mapping = mapping[key]
    return mapping


def total(numbers):
    """The sum of the absolute values."""
    result = 0
    for number in numbers:
        result += abs(number)
    assert result >= 0
    return result


@functools.lru_cache
def slug(text):
    words = text.lower().split()
    return SEPARATOR.join(words)


async def doubled(number):
    """Twice the number."""
    result = number + number
    return result


def count_down(number):
    """The steps down to zero."""
    steps = 0
    while number > 0:
        number, steps = number - 1, steps + 1
    return steps


def note(text):
    line = text.strip()
    print(line)


def exists(path):
    """Whether the path is there."""
    found = os.path.exists(path)
    return bool(found)


def lucky():
    value = 3 + 4
    return value


class Box:
    def __init__(self, items):
        self.items = list(items)
        self.opened = False

    def size(self):
        """How many items it has."""
        count = len(self.items)
        return count


class Bag:
    def size(self):
        """Always the same."""
        room = 5 * 2
        return room
'''
TESTS = """\
import asyncio
import os
import unittest

import pytest

from shop import core, version


@pytest.fixture
def box():
    return core.Box("abc")


def test_get():
    assert core.get({"a": 1}, "a") == 1
    assert core.get({}, "a") == 0


def test_get_in():
    assert core.get_in({"a": {"b": 2}}, "ab") == 2


@pytest.mark.parametrize(("numbers", "expected"), [([1, 2], 3), ([-1, 2], 3)], ids=["plain", "négatif [x]"])
def test_total(numbers, expected):
    assert core.total(numbers) == expected


def test_slug():
    assert core.slug("A B") == "a-b"


def test_slug_is_cached():
    assert core.slug.cache_info().maxsize == 128


def test_doubled():
    assert asyncio.run(core.doubled(2)) == 4


def test_count_down():
    assert core.count_down(3) == 3
    assert core.count_down(-1) == 0


def test_note():
    core.note("x")


def test_exists():
    assert core.exists("/") is True


def test_version():
    assert version() == "1.2"


def test_box(box):
    assert box.size() == 3


def test_passes_only_before_the_next():
    assert core.lucky() == 7 and "SEEN" not in os.environ


def test_next():
    os.environ["SEEN"] = "1"


def test_fails():
    assert core.lucky() == 8


def test_crashes():
    os._exit(3)


class TestBag(unittest.TestCase):
    def test_size(self):
        self.assertEqual(core.Bag().size(), 10)
"""
OLD_CORE = {
    "    return 0 if found is None else found": "    return found",
    "result += abs(number)": "result += number",
    "while number > 0": "while number != 0",
    "count = len(self.items)": "count = len(self.items) + 1",
    "@functools.lru_cache": "@remembered",
    "result = number + number": "result = 2 * number",
    "        mapping = mapping[key]": "        mapping = mapping[ key ]  # Only the layout differs.",
}
OLD_TESTS = {'core.slug("A B") == "a-b"': 'core.slug("A B") == "a_b"'}


def git(folder, *words):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    return subprocess.run(
        ["git", *identity, *words], cwd=folder, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Change")
    return git(folder, "rev-parse", "HEAD")


def _older(text, changes):
    for now, before in changes.items():
        assert now in text
        text = text.replace(now, before)
    return text


def make(folder):
    """Gives the commits, oldest first. The third renames the module."""
    folder.mkdir(parents=True)
    git(folder, "init")
    old = _older(CORE, OLD_CORE)
    first = {
        "src/shop/__init__.py": 'def version():\n    parts = ("1", "2")\n    return ".".join(parts)\n',
        "src/shop/words.py": 'SEPARATOR = "-"\n',
        "src/shop/base.py": old.replace("result += number", "result -= number"),
        "tests/test_core.py": _older(TESTS, OLD_TESTS),
    }
    commits = [commit(folder, first), commit(folder, {"src/shop/base.py": old.replace("@remembered\n", "")})]
    git(folder, "mv", "src/shop/base.py", "src/shop/core.py")
    return [*commits, commit(folder, {}), commit(folder, {"src/shop/core.py": CORE, "tests/test_core.py": TESTS})]
