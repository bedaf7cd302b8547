"""Run the command line as `python -m warmstart`."""

from warmstart.main import main

raise SystemExit(main())
