"""What every command is told about the data and the models."""

from dataclasses import dataclass
from pathlib import Path

from interplay.cli.reading.settings import ReadSettings


@dataclass(frozen=True)
class Inputs:
    data: Path
    reading: ReadSettings
    models: tuple[Path, ...]
    trust: bool
    response: str | None
    classes: tuple[str, ...]
    target: str | None
    segment: str | None
    weight: str | None
    offset: str | None
    drop: tuple[str, ...]
    keep: tuple[str, ...]
    engine: str
    seed: int
    threads: int | None
