"""A build with nothing to do, against bare doit. Run it where jq-gojq is built."""

from pathlib import Path

from measuring import BIN, cost, workspace

with workspace() as root:
    (root / "bare").mkdir()
    (root / "bare/dodo.py").write_text("def task_one():\n    return {'actions': ['true'], 'uptodate': [True]}\n")
    bare, jq = cost([BIN / "doit"], root / "bare", 15), cost([BIN / "doit", "build:jq-gojq"], Path.cwd(), 15)
    print(f"build:jq-gojq {jq.cpu:.3f} CPU s, bare doit {bare.cpu:.3f}: {jq.cpu / bare.cpu:.2f} times")
