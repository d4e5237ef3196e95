"""Replay a business day by day with adaptive Bayesian forecasting agents."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

_HOMES = {
    export.name: line.module
    for line in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(line, ast.ImportFrom) and line.module
    for export in line.names
}
"""The module of each public name, as the stub beside this file lists them."""
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'babe_sim' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
