"""Universes: small worlds whose law is hidden."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from .errors import Invalid
from .model import Batch, Runs, Series, Trial, Values

Blueprint: TypeAlias = str | Mapping[str, Any]
"""The keys of a universe file, as TOML text or a dict. A form has a `summary` for its `law`."""


@dataclass
class Composition:
    """The hidden part of one world."""

    name: str
    """The form's name, which `--form` takes."""
    form: Mapping[str, Any]
    """The keys of one of a blueprint's `forms`: ranges as `constants`, and `summary` or `law`."""
    constants: Values
    """A value in each range."""


class Universe(ABC):
    """A family of worlds. Each world has one form, and a value for each of its constants."""

    @abstractmethod
    def describe(self) -> Blueprint: ...

    @abstractmethod
    def run(self, form: str, constants: Values, trial: Trial) -> Series:
        """A column for each observed name. A run that diverges has gaps; that is no error."""

    def compose(self, seed: int, form: str | None) -> Composition:
        """Makes one world, if the blueprint lists no forms. `form` is a name that the user chose.

        The same arguments must give the same world, and a name must always stand for the same
        form, as it is all that `run` gets.
        """
        raise Invalid("it lists no `forms`, and has no `compose` to make them")

    def simulate(self, form: str, batch: Batch) -> Runs:
        """Answers a batch one run at a time. Override it if there is a faster way."""
        return [
            [self.run(form, constants, trial) for trial in batch.trials]
            for constants in batch.constants
        ]
