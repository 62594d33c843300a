#!/usr/bin/env python3
"""Starts lanewise-report."""

import sys
from pathlib import Path

# The folder that holds the package, from this file's. An installation has another.
PACKAGE_HOME = "."
sys.path.insert(0, str(Path(__file__).resolve().parent / PACKAGE_HOME))

from lanewise_report import main  # noqa: E402

if __name__ == "__main__":
    sys.exit(main())
