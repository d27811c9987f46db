"""A mined subject's tests in the form that DomainEval's own runner executes after a completion."""

from itertools import groupby

from benchgraph.mining.domaineval import TestCode

_SCRIPT = '''\
def _run_tests(module_name, path, name, tests):
    """Give the repository's function the code defined above, then run its tests. A checkout must be on sys.path."""
    import gc, importlib, os, sys, types, pytest

    def named(space):
        found = [f for f in gc.get_objects() if type(f) is types.FunctionType and f.__globals__ is space]
        found = [f for f in found if f.__qualname__ == name and f.__code__.co_name == name.split(".")[-1]]
        return sorted(found, key=lambda f: f.__code__.co_firstlineno)

    module = importlib.import_module(module_name)
    original, completed = named(vars(module))[{place}], named(globals())[{place}]
    original.__code__ = completed.__code__
    for key, value in list(globals().items()):
        vars(module).setdefault(key, value)
    os.chdir(module.__file__[: -len(path)])
    assert pytest.main(["-q", "-x", "--capture=sys", "-p", "no:cacheprovider", "-p", "no:faulthandler", *tests]) == 0


_run_tests(*{arguments!r})
'''


def test_code(module_name: str, path: str, name: str, tests: tuple[str, ...]) -> tuple[TestCode, ...]:
    qualified, _, number = name.partition("#")
    return tuple(
        TestCode(
            _SCRIPT.format(place=int(number or 1) - 1, arguments=(module_name, path, qualified, list(ids))), "", file
        )
        for file, ids in groupby(tests, lambda test: test.partition("::")[0])
    )
