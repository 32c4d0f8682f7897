"""A model is flat, named arrays. Selectors see it as parts: dataclasses of arrays."""

from typing import TypeVar

from swaywatch.selection.inputs.selector_input import Model

Part = TypeVar("Part")


def pack(**parts: object) -> Model:
    """Flatten dataclasses of arrays into one model, under keys of the form `name.field`."""
    return {
        f"{name}.{field}": array
        for name, each in parts.items()
        for field, array in vars(each).items()
    }


def part(model: Model, name: str, kind: type[Part]) -> Part | None:
    """Rebuild the dataclass that was packed under `name`, or return None if there is none."""
    prefix = f"{name}."
    arrays = {key.removeprefix(prefix): model[key] for key in model if key.startswith(prefix)}
    return kind(**arrays) if arrays else None
