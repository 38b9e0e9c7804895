"""Puts the product on the path, for pytest, the benchmarks and the stress run alike."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
