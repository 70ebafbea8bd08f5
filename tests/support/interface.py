"""What the installed Notecoder offers to programs. `python -m support.interface` prints it."""

import dataclasses
import inspect
import json
from importlib import import_module

import typer.main
from pydantic import BaseModel

from notecoder.cli import app

MODULES = ("notecoder", "notecoder.generation", "notecoder.flows")
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def _call(function):
    given = inspect.signature(function).parameters.values()
    named = [each for each in given if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]
    return {
        "ordered": [each.name for each in named if each.kind in _POSITIONAL],
        "named": sorted(each.name for each in named),
        "required": sorted(each.name for each in named if each.default is each.empty),
    }


def _members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("notecoder")]
    return {
        name: member
        for base in reversed(own)
        for name, member in vars(base).items()
        if name == "__call__" or not name.startswith(("_", "model_"))
    }


def _fields(kind):
    if issubclass(kind, BaseModel):
        return list(kind.model_fields)
    return (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )


def _python():
    for module in map(import_module, MODULES):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if not inspect.isclass(value):
                yield path, _call(getattr(value, "fn", value))
            elif issubclass(value, BaseException):
                yield path, {}
            else:
                members = _members(value)
                yield path, _call(value) | {"attributes": sorted({*_fields(value), *members})}
                methods = (each for each in members.items() if inspect.isfunction(each[1]))
                yield from ((f"{path}.{key}", _call(method)) for key, method in methods)


def _commands(command, path):
    options = [each for each in command.params if each.param_type_name == "option"]
    yield (
        path,
        {
            "ordered": [each.name for each in command.params if each not in options],
            "named": sorted(flag for each in options for flag in each.opts + each.secondary_opts),
            "required": sorted(each.opts[0] for each in command.params if each.required),
        },
    )
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def interface():
    return dict([*_python(), *_commands(typer.main.get_command(app), "$ notecoder")])


def breaks(released, now):
    """What a program that was written against `released` would miss."""
    for name, old in released.items():
        if (new := now.get(name)) is None:
            yield f"{name} is gone"
            continue
        if new.get("ordered", [])[: len(old.get("ordered", []))] != old.get("ordered", []):
            yield f"{name} takes its arguments in another order"
        for part in ("named", "attributes"):
            yield from (
                f"{name} lost {each}" for each in old.get(part, []) if each not in new[part]
            )
        required = set(new.get("required", [])) - set(old.get("required", []))
        yield from (f"{name} now requires {each}" for each in sorted(required))


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in interface().items())
    print("{\n" + ",\n".join(lines) + "\n}")
