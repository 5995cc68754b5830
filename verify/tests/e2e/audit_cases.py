"""Made-up reports of `halocline audit`, for the tests of the summary page."""

import math

# The weight, the reference and the time step of each problem.
PROBLEMS = {
    "bench-eddies": (2.0, 1.5e12, 300),
    "bench-coast": (2.0, 6e11, 600),
    "bench-solver": (1.0, 8e10, 600),
    "bench-network": (0.5, 2.5e10, 20),
    "bench-pressure": (1.0, 2e11, 0.125),
}
BUILD = {"version": "0.1.0", "commit": "0123456789ab"}


def requirement(name):
    weight, reference, _ = PROBLEMS[name]
    return {
        "problem": name,
        "revision": 1,
        "size": "large",
        "seed": 8128,
        "duration": 600.0,
        "fill": None if name == "bench-network" else 0.6,
        "copies": None,
        "weight": weight,
        "reference": reference,
        "min_score": None if name == "bench-solver" else 0.6 * reference,
        "patch_digest": "00112233445566ff",
        "patch_trail": "ff66554433221100",
    }


def result(name, speed):
    """A run at `speed` times the reference, which draws 1.5 MW."""
    _, reference, dt = PROBLEMS[name]
    cells, steps = reference / 5, 10
    seconds = cells / (speed * reference)
    mean = steps * seconds
    rounds = math.ceil(600 / mean)
    return {
        "problem": name,
        "measured_cell_steps_per_second": speed * reference,
        "simulated_years_per_day": dt / seconds / 365,
        "cells": cells,
        "steps": steps,
        "rounds": rounds,
        "duration": rounds * mean,
        "seconds_per_step": seconds,
        "memory_share": 0.61,
        "joules": 1.5e6 * rounds * mean,
        "joules_source": "NVML and RAPL",
        "round_seconds": {
            "min": 0.99 * mean,
            "mean": mean,
            "max": 1.08 * mean,
            "deviation": 0.012 * mean,
        },
    }


def submission(letter, speed, reasons=(), notes=()):
    return {
        "file": f"vendor-{letter.lower()}.json",
        "accepted": not reasons,
        "reasons": list(reasons),
        "notes": list(notes),
        "score": None if reasons else speed,
        "place": None,
        "date": "2026-12-28T09:30:00Z",
        "ranks": 2048,
        "nodes": 512,
        "threads": 16,
        "gpus": 2048,
        "backend": "gpu",
        "machine": {
            "name": f"Vendor {letter}",
            "label": "base",
            "cpu": f"Example CPU {letter}",
            "gpu": f"Example GPU {letter}",
            "cores": 64,
            "memory": 512 * 2**30,
            "gpu_memory": 96 * 2**30,
            "adapters": ["net0 200 Gbit/s", "net1 200 Gbit/s"],
            "uniform": True,
        },
        "build": {**BUILD, "compiler": "cc 13.2", "flags": "-O3 -fopenmp", "mpi": "Example MPI 4"},
        "problems": [result(name, speed) for name in PROBLEMS],
    }


def audit(*submissions):
    scores = [one["score"] for one in submissions if one["accepted"]]
    for one in submissions:
        if one["accepted"]:
            one["place"] = 1 + sum(score > one["score"] for score in scores)
    return {
        "schema": 1,
        "command": "audit",
        "deck": "tender.ini",
        "verdict": "pass" if len(scores) == len(submissions) else "fail",
        "date": "2026-12-30T01:02:03Z",
        "build": dict(BUILD),
        "tender": {
            "name": "Example tender for an ocean-modelling system",
            "precision": "double",
            "nodes": 500,
            "official": True,
            "problems": [requirement(name) for name in PROBLEMS],
        },
        "submissions": list(submissions),
    }


def with_leaves(value, change):
    """A copy in which `change` has replaced each text, number and boolean."""
    if isinstance(value, dict):
        return {name: with_leaves(member, change) for name, member in value.items()}
    if isinstance(value, list):
        return [with_leaves(member, change) for member in value]
    return change(value)
