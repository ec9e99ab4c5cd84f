"""Imports an author's file, and finds the plugin in it."""

import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from inspect import isabstract
from pathlib import Path
from types import ModuleType

from .errors import Failed
from .problem import Problem
from .scientist import Scientist
from .sensor import Sensor
from .universe import Universe

Plugin = Universe | Sensor | Scientist | Problem


def load(file: Path) -> type[Plugin]:
    """The one concrete plugin class that `file` itself defines."""
    module = _import(file)
    defined = {
        item.__name__: item
        for item in vars(module).values()
        if isinstance(item, type)
        and issubclass(item, Plugin)
        and item.__module__ == module.__name__
    }
    concrete = [item for item in defined.values() if not isabstract(item)]
    if len(concrete) == 1:
        return concrete[0]
    if concrete:
        names = ", ".join(f"`{item.__name__}`" for item in concrete)
        raise Failed(
            f"{file.name} defines several plugins: {names}",
            "keep one, and import any others from another file",
        )
    gaps = [
        f"`{name}` lacks the method `{method}`"
        for name, item in defined.items()
        for method in sorted(item.__abstractmethods__)
    ]
    raise Failed(
        f"{file.name} defines no plugin",
        "; ".join(gaps) or "subclass sealab's `Universe`, `Sensor`, `Scientist` or `Problem`",
    )


def _import(file: Path) -> ModuleType:
    # A run must leave the plugin's folder as it found it.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(file.parent))
    name = "__plugin__" if file.stem in sys.modules else file.stem
    loader = SourceFileLoader(name, str(file))
    spec = spec_from_file_location(name, file, loader=loader)
    assert spec is not None, "a spec is missing only when there is no loader"
    module = sys.modules[name] = module_from_spec(spec)
    loader.exec_module(module)
    return module
