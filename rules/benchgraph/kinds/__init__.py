"""The rules: each file turns a spec into steps and holds no logic of its own."""

KINDS = {
    "benchmark.yml": "benchgraph.kinds.translation:plan",
    "pbgen_task.yaml": "benchgraph.kinds.cleanroom:plan",
    "config.yaml": "benchgraph.kinds.checkpoints:plan",
    "mining.yml": "benchgraph.kinds.mined:plan",
}
"""The first of these files that a benchmark's folder holds picks its `plan(benchmark) -> Iterable[Step]`."""
