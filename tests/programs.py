"""Small programs of our own, and the least that makes a benchmark of each."""

import json

ADDER = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    if (argc == 3) {
        printf("the total is %lu\n", strtoul(argv[1], 0, 10) + strtoul(argv[2], 0, 10));
        return 0;
    }
    fprintf(stderr, "adder: two numbers are needed, not %d\n", argc - 1);
    return 2;
}
"""
README = "# adder\n\n```\n" + "".join(f"$ adder {n} {n * 7}\n" for n in range(1, 5)) + "```\n"
RIGHT = """
    #!/bin/sh
    [ $# = 2 ] || { echo "adder: two numbers are needed, not $#" >&2; exit 2; }
    echo "the total is $(($1 + $2))"
"""


def benchmark(workspace, name, files, **profile):
    """A cleanroom benchmark whose cases come from its docs alone, unless the profile says otherwise."""
    for path, content in files.items():
        workspace.write(f"dataset/{name}/workspace/src/{path}", content)
    fields = {"iterations": 1, "runs_per_iteration": 0, **profile}
    workspace.write(f"dataset/{name}/pbgen_task.yaml", "".join(f"{k}: {json.dumps(v)}\n" for k, v in fields.items()))
    return workspace


def adder(workspace, files=None, **profile):
    return benchmark(workspace, "adder", {"adder.c": ADDER, "README.md": README, **(files or {})}, **profile)


def script_submission(workspace, script, folder="submission", build=""):
    workspace.write(f"{folder}/main.sh", script)
    return workspace.write(f"{folder}/compile.sh", f"{build}\ncp main.sh executable\n").parent


def outputs(workspace, name="adder"):
    """All that a build made, but for its logs and its state."""
    root = workspace.root / "artifacts" / name
    paths = (path for path in root.rglob("*") if path.relative_to(root).parts[0] not in (".state", "logs"))
    return {str(path.relative_to(root)): path.read_bytes() for path in paths if path.is_file()}
