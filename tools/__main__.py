"""`python -m headway.tools` is the `headway` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
