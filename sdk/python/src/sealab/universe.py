"""Universes: small worlds whose law is hidden."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, TypeAlias

from .model import Batch, Runs, Series, Trial, Values

Blueprint: TypeAlias = str | Mapping[str, Any]
"""The keys of a universe file, as TOML text or a dict. A form has a `summary` for its `law`."""


class Universe(ABC):
    """A family of worlds. Each world has one form, and a value for each of its constants."""

    @abstractmethod
    def describe(self) -> Blueprint: ...

    @abstractmethod
    def run(self, form: str, constants: Values, trial: Trial) -> Series:
        """A column for each observed name. A run that diverges has gaps; that is no error."""

    def simulate(self, form: str, batch: Batch) -> Runs:
        """Answers a batch one run at a time. Override it if there is a faster way."""
        return [
            [self.run(form, constants, trial) for trial in batch.trials]
            for constants in batch.constants
        ]
