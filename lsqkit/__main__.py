"""`python -m lsqkit` is the `lsqkit` command."""

import sys

from .cli import main

sys.exit(main())
