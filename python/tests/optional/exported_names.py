"""Prints, as JSON, each name that the shellhelper package on the path exports, with its parameters."""

import importlib
import inspect
import json
import pkgutil

import shellhelper

PUBLIC_DUNDERS = {"__enter__", "__exit__", "__aenter__", "__aexit__"}


def describe(value):
    if not callable(value):
        return {}
    parameters = inspect.signature(value).parameters.values()
    return {
        "awaited": inspect.iscoroutinefunction(value),
        "bases": [base.__name__ for base in getattr(value, "__mro__", ()) if not base.__name__.startswith("_")],
        "parameters": [
            {"name": p.name, "kind": p.kind.name, "default": None if p.default is p.empty else repr(p.default)}
            for p in parameters
        ],
    }


def exported():
    others = [name for _, name, _ in pkgutil.walk_packages(shellhelper.__path__, "shellhelper.") if "._" not in name]
    for module in [shellhelper, *(importlib.import_module(name) for name in others)]:
        for name in module.__all__:
            value = getattr(module, name)
            yield f"{module.__name__}.{name}", value
            for member in dir(value) if inspect.isclass(value) else ():
                if (not member.startswith("_") or member in PUBLIC_DUNDERS) and not hasattr(Exception, member):
                    yield f"{module.__name__}.{name}.{member}", getattr(value, member)


print(json.dumps({name: describe(value) for name, value in exported()}))
