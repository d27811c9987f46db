"""What `dodo.py` imports. doit finds the workspace; its arguments then take the same path as `benchgraph`'s."""

import sys
from typing import NoReturn

DOIT_CONFIG = {"backend": "sqlite3", "dep_file": ":memory:"}

_LOCATION_OPTIONS = ("-f", "--file", "-d", "--dir")


def task_benchgraph() -> NoReturn:
    from benchgraph.cli import main

    arguments, words = [], iter(sys.argv[1:])
    for word in words:
        if word in _LOCATION_OPTIONS:
            next(words, None)
        elif word.partition("=")[0] not in (*_LOCATION_OPTIONS, "-k", "--seek-file"):
            arguments.append(word)
    raise SystemExit(main(arguments))
