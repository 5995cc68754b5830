"""Reads the kernels in CUDA and HIP object files, and what each needs of a GPU."""

from __future__ import annotations

import re
import struct
import tempfile
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from . import sass
from .tools import CountError, cuobjdump, find_tool, output_of

CUDA_TARGET = "sm_90"
HIP_TARGET = "gfx90a"
RESERVED_SHARED_BYTES = 1024  # CUDA's own, at the start of a block's shared memory


@dataclass
class Kernel:
    name: str
    threads: int  # of a block, from the launch bounds
    registers: int
    shared_bytes: int
    spilt_bytes: int  # all that a thread keeps in memory
    scalar_registers: int = 0  # this is for HIP, and the rest are for CUDA
    code: list[sass.Instruction] = field(default_factory=list)
    parameters: list[tuple[int, int]] = field(default_factory=list)  # address in bank 0, and size
    constants: dict[int, bytes] = field(default_factory=dict)  # the compiler's own, by bank

    @property
    def resident_blocks(self) -> int:
        """How many blocks fit a multiprocessor of sm_90, whose four parts each hold whole warps."""
        warps = -(-self.threads // 32)
        warps_that_fit = 4 * min(16, 16384 // (32 * round_up(self.registers, 8)))
        shared = round_up(self.shared_bytes + RESERVED_SHARED_BYTES, 128)
        return min(32, warps_that_fit // warps, 228 * 1024 // shared)


def round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def kernel_name(symbol: str) -> str:
    """hc_substep, from the C++ symbol of hc_substep_grid."""
    mangled = re.match(r"_ZL?(\d+)(.*)", symbol)
    return (mangled[2][: int(mangled[1])] if mangled else symbol).removesuffix("_grid")


def read_cuda(path: Path, only: Collection[str] = ()) -> list[Kernel]:
    """The kernels of an object file: all of them, or those with the given names."""
    usage = cuobjdump("-arch", CUDA_TARGET, "-res-usage", path)
    found = re.findall(r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+) LOCAL:(\d+)", usage)
    if not found:
        raise CountError(
            f"{path.name} has no code for {CUDA_TARGET}. Build with -DCMAKE_CUDA_ARCHITECTURES=90."
        )
    found = [row for row in found if not only or kernel_name(row[0]) in only]
    if not found:
        return []
    code = sass.parse(cuobjdump("-arch", CUDA_TARGET, "-sass", path))
    elf = cuobjdump("-arch", CUDA_TARGET, "-elf", path)
    parts = re.split(r"^(\.(?:nv|text)\.\S+)\n", elf, flags=re.MULTILINE)[1:]
    sections = dict(zip(parts[::2], parts[1::2]))
    return [
        Kernel(
            name=kernel_name(symbol),
            threads=launch_bound(symbol, sections[f".nv.info.{symbol}"]),
            registers=int(registers),
            shared_bytes=max(0, int(shared) - RESERVED_SHARED_BYTES),
            spilt_bytes=int(stack) + int(local),
            code=code[symbol],
            parameters=parameter_places(sections[f".nv.info.{symbol}"]),
            constants={2: section_bytes(sections.get(f".nv.constant2.{symbol}", ""))},
        )
        for symbol, registers, stack, shared, local in found
    ]


def attribute(info: str, name: str) -> list[list[int]]:
    """The numbers of each attribute with this name."""
    values = re.findall(rf"EIATTR_{name}\n.*\n\s*Value:(.*)", info)
    return [[int(word, 16) for word in re.findall(r"0x\w+", value)] for value in values]


def launch_bound(symbol: str, info: str) -> int:
    bounds = attribute(info, "MAX_THREADS")
    if not bounds:
        raise CountError(f"{kernel_name(symbol)} has no launch bounds")
    return bounds[0][0]


def parameter_places(info: str) -> list[tuple[int, int]]:
    banks = attribute(info, "PARAM_CBANK")
    start = banks[0][1] & 0xFFFF if banks else 0
    return sorted((start + offset, size) for *_, offset, size in attribute(info, "KPARAM_INFO"))


def section_bytes(text: str) -> bytes:
    return b"".join(struct.pack("<I", int(word, 16)) for word in re.findall(r"0x\w{8}", text))


def hip_code_object(path: Path) -> bytes:
    """Takes one GPU's code from clang's bundle, whose header lists offset, size and target."""
    _, magic, rest = path.read_bytes().partition(b"__CLANG_OFFLOAD_BUNDLE__")
    bundle, at = magic + rest, len(magic) + 8
    for _ in range(int.from_bytes(rest[:8], "little")):
        offset, size, length = struct.unpack_from("<3Q", bundle, at)
        at += 24 + length
        if HIP_TARGET.encode() in bundle[at - length : at]:
            return bundle[offset : offset + size]
    raise CountError(
        f"{path.name} has no uncompressed code for {HIP_TARGET}. "
        f"Build with -DCMAKE_HIP_ARCHITECTURES={HIP_TARGET}."
    )


def read_hip(path: Path, only: Collection[str] = ()) -> list[Kernel]:
    """The same, without the code."""
    with tempfile.NamedTemporaryFile() as file:
        file.write(hip_code_object(path))
        file.flush()
        notes = output_of(find_tool("llvm-readelf", "It comes with LLVM."), "--notes", file.name)
    entries = re.split(r"^  -(?= \.)", notes, flags=re.MULTILINE)[1:]
    kernels = [
        Kernel(
            name=kernel_name(facts["name"]),
            threads=int(facts["max_flat_workgroup_size"]),
            registers=int(facts["vgpr_count"]),
            scalar_registers=int(facts["sgpr_count"]),
            shared_bytes=int(facts["group_segment_fixed_size"]),
            spilt_bytes=int(facts["private_segment_fixed_size"]),
        )
        for facts in (dict(re.findall(r"(?m)^ {1,4}\.(\w+): +(\S+)", entry)) for entry in entries)
    ]
    return [kernel for kernel in kernels if not only or kernel.name in only]
