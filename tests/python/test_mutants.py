"""Seeded mutations of stored ledgers and of SAM's text. `MUTANTS` raises their number."""

import copy
import hashlib
import json
import os
import random
import tarfile
import time

import numpy as np
from conftest import ROOT
from reply import read_masks
from sam_provider import record
from sealab import Clip, Failed

MUTANTS = int(os.environ.get("MUTANTS", "300"))
ODD = [None, 0, -1, 1e308, 2**63, 0.5, "", "x", [], {}, [[]], [None], True]


def mutate(entries, draw):
    holder, key = entries, draw.randrange(len(entries))
    while isinstance(holder[key], dict | list) and holder[key] and draw.random() < 0.93:
        holder = holder[key]
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        key = "payload" if "payload" in keys else draw.choice(keys)
    way = draw.random()
    if way < 0.3:
        del holder[key]
    elif way < 0.45 and isinstance(holder, list):
        holder.insert(key, copy.deepcopy(holder[key]))
    else:
        holder[key] = copy.deepcopy(draw.choice(ODD))


def chained(entries):
    """With a perfect chain, so that the mutation gets past it."""
    head = "0" * 64
    for index, entry in enumerate(own for own in entries if isinstance(own, dict)):
        entry = {key: value for key, value in entry.items() if key != "hash"} | {
            "index": index,
            "prev": head,
        }
        body = json.dumps(entry, separators=(",", ":"))[:-1]
        head = hashlib.sha256(body.encode()).hexdigest()
        yield f'{body},"hash":"{head}"}}\n'


def test_no_forged_ledger_crashes_or_stalls_verify(shell):
    with tarfile.open(ROOT / "tests/stored/format-1.tar.xz") as archive:
        names = [
            name
            for name in archive.getnames()
            if name.endswith(".jsonl") and name.startswith("runs") and "study" not in name
        ]
        ledgers = [[json.loads(line) for line in archive.extractfile(name)] for name in names]
    (shell.folder / "mutants").mkdir()
    for seed in range(MUTANTS):
        entries = copy.deepcopy(ledgers[seed % len(ledgers)])
        mutate(entries, random.Random(seed))
        (shell.folder / f"mutants/{seed}.jsonl").write_text("".join(chained(entries)))
    began = time.monotonic()
    results = shell.json("verify mutants", code=1)
    assert len(results) == MUTANTS and time.monotonic() - began < 60 + MUTANTS / 10
    assert not [own for own in results if "hash" in (own["problem"] or "").split(",")[0]]


def test_damaged_text_from_sam_gives_sound_masks_or_a_clear_failure():
    clip, mask = Clip(640, 480, np.arange(3.0), []), np.tri(6, dtype=bool)
    text = f"<0f>{record('1', 5, 9, mask)},{record('2', 600, 400, mask, confidence=0.5)}\n<2f>{record('1', 7, 9, mask)}\n"
    for seed in range(MUTANTS):
        draw = random.Random(seed)
        place = draw.randrange(len(text))
        piece = draw.choice(
            [
                "",
                "0",
                "-",
                "9" * draw.randint(1, 30),
                "<",
                "|>",
                ",",
                ";",
                "\n",
                "é",
                text[place : place + 20],
            ]
        )
        try:
            masks = read_masks(text[:place] + piece + text[place + draw.randint(0, 3) :], clip)
        except Failed:
            continue
        assert all(
            0 <= own.frame < 3 and np.isfinite([*own.centre, own.area]).all() for own in masks
        ), seed
