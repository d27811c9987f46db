"""The CPU of a cold `build:jq-gojq`, against jq's own build. Arguments are overrides, such as iterations=1."""

import shutil
import sys

from measuring import BIN, cost, workspace

with workspace("jq-gojq") as root:
    cost([BIN / "benchgraph", "source:jq-gojq"], root)
    shutil.copytree(root / "artifacts/jq-gojq/source", root / "jq")
    own = cost(["sh", "-c", "autoreconf -i && ./configure && make"], root / "jq")
    ours = cost([BIN / "doit", "build:jq-gojq", *sys.argv[1:]], root)
    for summary in root.glob("artifacts/*/RUN_SUMMARY.md"):
        print(summary.read_text())
    print(f"jq's own build: {own.cpu:.0f} CPU s")
    print(
        f"build:jq-gojq: {ours.cpu:.0f} CPU s, {ours.cpu / own.cpu:.1f} times that; builder's peak {ours.megabytes:.0f} MB"
    )
