"""`python -m lsqkit` is the `lsqkit` command."""

from .cli import main

raise SystemExit(main())
