"""Finds two mistakes in the text of a program, because a run on the stand-in cannot show them."""

from __future__ import annotations

import re

UNKNOWN_CALL = (
    r"\bMPI_([BRS]?[Ss]end|I[brs]send|[BRS]send_init|Recv|I?[Ss]endrecv\w*|(Wait|Test)(any|some)"
    r"|I?[Nn]eighbor_(allgather|alltoall\w)\w*)(?=\s*\()"
)
HOST_VARIABLE = r"(?<![.\w])(n|u|next|neighbour|(?:device|pinned)_(?:send|receive))\b"
TYPE = r"\b(int|long|unsigned|size_t|double|auto)\b([\s*&]|const|__restrict__)*"


def without_comments(text: str) -> str:
    return re.sub(r'//.*?$|/\*.*?\*/|"[^"\n]*"', "", text, flags=re.MULTILINE | re.DOTALL)


def unknown_call(text: str) -> str | None:
    call = re.search(UNKNOWN_CALL, without_comments(text))
    if not call:
        return None
    return (
        f"The check cannot follow {call[0]}. It knows MPI_Irecv, MPI_Isend, MPI_Wait, MPI_Waitall, "
        "MPI_Test, MPI_Testall and the calls of step 5."
    )


def device_functions(code: str) -> list[str]:
    """Each from its mark to its closing brace."""
    functions = []
    for head in re.finditer(r"__(global|device)__[^{;]*\{", code):
        end, depth = head.end(), 1
        while depth and end < len(code):
            depth += {"{": 1, "}": -1}.get(code[end], 0)
            end += 1
        functions.append(code[head.start() : end])
    return functions


def use_of_host_variable(text: str) -> str | None:
    for function in device_functions(without_comments(text)):
        for name in re.findall(HOST_VARIABLE, function):
            if not re.search(rf"{TYPE}{name}\b|,\s*\**{name}\s*=", function):
                return (
                    f"{function.partition('(')[0].split()[-1]} runs on the GPU, but uses the "
                    f"host's variable {name}. nvcc would refuse that. Use a parameter."
                )
    return None
