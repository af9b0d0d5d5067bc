"""The scenarios. To add one, put a function marked `@scenario()` in any file of this folder.

Its name is its name on the command line, and its docstring's first line is its summary.
"""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from benchmarks.bench import Bench
from benchmarks.report import Table

Function = Callable[[Bench], Iterator[Table]]


@dataclass(frozen=True)
class Scenario:
    name: str
    summary: str
    run: Function
    by_default: bool


_registry: dict[str, Scenario] = {}


def scenario(*, by_default: bool = True) -> Callable[[Function], Function]:
    """Register a scenario. Without `by_default`, it runs only when it is named."""

    def register(run: Function) -> Function:
        summary = (run.__doc__ or "").partition("\n")[0]
        _registry[run.__name__] = Scenario(run.__name__, summary, run, by_default)
        return run

    return register


def discover() -> dict[str, Scenario]:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _registry
