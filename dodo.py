from benchgraph.graph.dodo import DOIT_CONFIG, task_benchgraph  # noqa: F401
