"""`python -m benchgraph`."""

from benchgraph.cli import main

raise SystemExit(main())
