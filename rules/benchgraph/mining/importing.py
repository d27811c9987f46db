"""`benchgraph import`: specs from a published DomainEval dataset, or from SyncBench's `my_repo_dict.json`."""

import argparse
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchgraph import records
from benchgraph.dependencies import pip
from benchgraph.errors import InputError
from benchgraph.mining import domaineval, published, requirements, syntax
from benchgraph.specs import mining
from benchgraph.specs.checking import check

_PROJECTS = {
    **{"Crypto": "pycryptodome", "OpenSSL": "pyopenssl", "PIL": "pillow", "absl": "absl-py", "bs4": "beautifulsoup4"},
    **{"cv2": "opencv-python-headless", "dateutil": "python-dateutil", "dns": "dnspython", "docx": "python-docx"},
    **{"skimage": "scikit-image", "sklearn": "scikit-learn", "yaml": "pyyaml", "flask_restful": "flask-restful"},
    **{
        name: name
        for name in """arrow asn1crypto blake3 bokeh chardet colorama cryptography datashader django faker flask folium
        gensim geopandas geopy gmpy2 holidays jinja2 joblib jsonschema librosa lxml matplotlib mechanize networkx nltk
        numba numpy openpyxl packaging pandas plotly prettytable psutil pyasn1 pytz requests rsa scipy seaborn sendgrid
        setuptools shapely six sqlalchemy statsmodels sympy vispy werkzeug wtforms xarray xlrd xlwt""".split()  # noqa: SIM905
    },
}
"""Modules with the projects that provide them. No other name in a dataset is ever installed."""


@dataclass(frozen=True)
class Listed:
    """An entry of `my_repo_dict.json`."""

    repo_name: str
    github_link: str
    python_version: str = ""
    requirements: tuple[str, ...] | str = ()
    install_command: tuple[str, ...] | str = ()
    additional_unittest_command: str = ""
    commit: str = "HEAD"


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="benchgraph import", description="Add benchmarks to dataset/.")
    parser.add_argument("path", type=Path, help="a DomainEval folder or .jsonl file, or SyncBench's my_repo_dict.json")
    parser.add_argument("--name", help="DomainEval: the benchmark's name")
    parser.add_argument("--requirements", type=Path, metavar="FILE", help="DomainEval: the versions to install")
    parser.add_argument("--python-version", metavar="X.Y", help="DomainEval: the Python that runs the tests")
    parser.add_argument("--no-build", action="store_true", help="DomainEval: write the spec, and run nothing")
    parser.add_argument(
        "--range", default=":", metavar="START:END", help="SyncBench: the entries, counted from 0, without END"
    )
    given = parser.parse_args(arguments)
    for path in filter(None, (given.path, given.requirements)):
        if not path.exists():
            raise InputError("does not exist", "Check the path.", path)
    if given.path.suffix.lower() == ".json":
        _write(_from_syncbench(given.path, given.range))
        return 0
    if not given.requirements and (shipped := _shipped_requirements(given.path)):
        print(f"Using the versions in {shipped}")
        given.requirements, given.python_version = (
            shipped,
            given.python_version or f"3.{shipped.stem.partition('_py3')[2]}",
        )
    name = given.name or _plain(given.path.resolve().stem)
    spec = {
        "origin": {"path": str(given.path.resolve())},
        "format": "domaineval",
        "requirements": _needs(given.path, given.requirements),
    }
    spec |= {"python_version": given.python_version} if given.python_version else {}
    folder = given.path.resolve() if given.path.is_dir() else given.path.resolve().parent
    if any(file.parent.resolve() == folder for file in domaineval.files(given.path)):
        spec["domain"] = _plain(folder.name)
    if version := re.search(r"domaineval_([\w.-]+)", str(given.path.resolve())):
        spec["functions"] = {"version": version[1]}
    _write({name: spec})
    if given.no_build:
        return 0
    from benchgraph.graph.commands import run

    return run([f"build:{name}"])


def _shipped_requirements(dataset: Path) -> Path | None:
    """In a clone of DomainEval, the versions that its data was made with."""
    found = (
        file for folder in dataset.resolve().parents[:3] for file in sorted(folder.glob("setup/requirements_py3*.txt"))
    )
    return next(found, None)


def _plain(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("._-") or "imported"


def _write(specs: Mapping[str, Mapping[str, object]]) -> None:
    """All of them or none."""
    import yaml

    texts = {}
    for name, spec in specs.items():
        file = Path("dataset", name, mining.FILE)
        texts[file] = yaml.safe_dump(dict(spec), sort_keys=False, allow_unicode=True).encode()
        if name != _plain(name):
            raise InputError(f"'{name}' cannot name a benchmark", f"Use '{_plain(name)}'.")
        check(texts[file], file, "mining", {})
        if file.parent.exists() and not (file.is_file() and file.read_bytes() == texts[file]):
            raise InputError(
                "already holds another benchmark", "Move it away, or import under another name.", file.parent
            )
    for file, text in texts.items():
        records.replace(file, text)
        print(f"Wrote {file}")


def _needs(dataset: Path, pinned: Path | None) -> list[str]:
    modules: set[str] = set()
    for subject in published.read(dataset, ""):
        for code in (subject.method_code, *(test.test_code for test in subject.test_code_list)):
            if found := syntax.parse(code):
                modules.update(name.partition(".")[0] for name in syntax.imported(found.tree))
    modules -= {*sys.stdlib_module_names, "pytest"}
    lines = {requirements.name_of(line): line for line in pip.requirement_file(pinned, pinned.parent)} if pinned else {}
    projects = {module: _PROJECTS.get(module, requirements.name_of(module)) for module in modules}
    if unknown := sorted(module for module in modules if module not in _PROJECTS and projects[module] not in lines):
        print(f"Add the packages of these modules to the spec's requirements: {', '.join(unknown)}")
    return sorted({lines.get(project, project) for module, project in projects.items() if module not in unknown})


def _from_syncbench(path: Path, span: str) -> dict[str, dict[str, object]]:
    try:
        entries = msgspec.json.decode(path.read_bytes().decode("utf-8-sig"), type=list[Listed])
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(str(error), "Give a list of entries with repo_name and github_link.", path) from None
    if not (ends := re.fullmatch(r"(\d{0,9}):(\d{0,9})", span)) or not (
        chosen := entries[int(ends[1] or 0) : int(ends[2] or len(entries))]
    ):
        raise InputError(
            f"the range '{span}' selects none of the {len(entries)} entries", "Write START:END, such as 0:3.", path
        )
    specs: dict[str, dict[str, object]] = {}
    for entry in chosen:
        if (name := _plain(entry.repo_name)) in specs:
            raise InputError(f"two entries are named {name}", "Rename one.", path)
        needs, commands = _listed(entry.requirements), _listed(entry.install_command)
        named = set(map(requirements.name_of, needs))
        installs = [line for each in commands for line in requirements.pip_installs(each) or ()]
        spec: dict[str, object] = {
            "name": name,
            "origin": {"git": entry.github_link, "commit": entry.commit},
            "python_version": ".".join(entry.python_version.split(".")[:2]),
            "requirements": needs + [line for line in installs if requirements.name_of(line) not in named],
            "install_command": [each for each in commands if requirements.pip_installs(each) is None],
            "pytest_arguments": entry.additional_unittest_command.strip(),
        }
        specs[name] = {key: value for key, value in spec.items() if value} | {"out_of_sync": {"dataset": "both"}}
    print("The list pins no commit: replace each HEAD with one, so that the instances cannot change.")
    return specs


def _listed(given: tuple[str, ...] | str) -> list[str]:
    return [each for each in ([given] if isinstance(given, str) else given) if each.strip()]
