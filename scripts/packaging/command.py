"""Lies beside the package, where `flitwise sweep`, `report` and `calibrate` start it."""

import sys

try:
    from flitwise.commands import main

    sys.exit(main(*sys.argv[1:]))
except ImportError as missing:
    sys.exit(
        f"error: {sys.executable} lacks {missing.name}. Sweeps and reports need Python 3.11 with Plotly, "
        "a cluster needs Dask distributed, and calibrate needs NLopt: install it, or name another "
        "interpreter in FLITWISE_PYTHON"
    )
