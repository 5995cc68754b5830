"""Runs a few steps on the emulated device, to learn the arguments that a GPU would be given."""

from __future__ import annotations

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .memory import Snapshot
from .tools import CountError, output_of

# The grid has a tile clear of the walls for every shape of block. With the least hunks, the
# record holds no unused memory.
SMALL_CHANNEL = ["grid.nx=128", "grid.ny=24"]
DEFAULT_KEYS = ["time.steps=3", "arena.device_initial=0", "arena.device_hunk=0"]


@dataclass
class Launch:
    parameters: list[bytes]
    device_memory: Snapshot
    nx: int  # the tile that is counted
    ny: int
    levels: int
    block: int = 0
    blocks: int = 1
    is_full: bool = True
    is_open: bool = True


def record(recorder: Path, deck: str, keys: list[str]) -> dict[str, Launch]:
    """A typical launch of each kernel that works on tiles of cells."""
    if not recorder.is_file():
        raise CountError(f"{recorder} is missing. Build the target record_launches.")
    defaults = DEFAULT_KEYS + (SMALL_CHANNEL if deck == "channel" else [])
    settings = dict(key.split("=", 1) for key in [*defaults, *keys, "device.backend=emulated"])
    words = [f"{key}={value}" for key, value in settings.items()]
    if Path(deck).is_file():
        deck = str(Path(deck).resolve())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output_of(recorder.resolve(), "run", deck, *words, folder=folder, OMP_NUM_THREADS="1")
        lines = (folder / "launches.jsonl").read_text().splitlines()
        hunks = {int(path.stem, 16): path.read_bytes() for path in folder.glob("*.memory")}
    by_kernel: dict[str, list[dict]] = {}
    for entry in map(json.loads, lines):
        if entry["levels"] > 0 and entry["tile_x"] * entry["tile_y"] > 1:
            by_kernel.setdefault(entry["symbol"].removesuffix("_cpu"), []).append(entry)
    return {name: typical(entries, Snapshot(hunks)) for name, entries in by_kernel.items()}


def typical(entries: list[dict], memory: Snapshot) -> Launch:
    """The middle one of the largest launches, since a first or a last one is often special."""

    def size(entry: dict) -> tuple[int, ...]:
        return entry["nx"] * entry["ny"], entry["levels"], entry["open_levels"], entry["blocks"]

    most = max(map(size, entries))
    largest = [entry for entry in entries if size(entry) == most]
    entry = largest[len(largest) // 2]
    return Launch(
        parameters=[bytes.fromhex(entry["tiling"]), bytes.fromhex(entry["args"])],
        device_memory=memory,
        nx=entry["nx"],
        ny=entry["ny"],
        levels=entry["levels"],
        block=entry["block"],
        blocks=entry["blocks"],
        is_full=(entry["nx"], entry["ny"]) == (entry["tile_x"], entry["tile_y"]),
        is_open=entry["open_levels"] >= entry["levels"],
    )
