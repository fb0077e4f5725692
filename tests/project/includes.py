#!/usr/bin/env python3
"""A folder includes only the folders that lie beneath it."""

import re
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
LIBRARY = ["include", "src/base", "src/transport", "shm", "fabric", "src/data", "src/boot",
           "src/dispatch", "src/request", "src/am", "src/group", "src/message", "src/collective",
           "src/team", "src/rma", "src/spmd"]
ALLOWED = {folder: set(LIBRARY[:place + 1]) for place, folder in enumerate(LIBRARY)}
ALLOWED["fabric"].remove("shm")
ALLOWED["src/mpi"] = {"include", "src/mpi"}
ALLOWED["tools"] = {"include", "src/base", "src/boot", "tools"}
ALLOWED["tools/weft-info"] = ALLOWED["tools"] | {"tools/weft-info", "fabric", "src/dispatch"}
ALLOWED["perf"] = {"include", "src/base", "src/boot", "perf"}
SEARCHED = ["include", "src", ".", "tools", "perf"]


def folder_of(path):
    return max((folder for folder in ALLOWED if path.is_relative_to(TOP / folder)), key=len,
               default="an unknown folder")


def may_include(source, name):
    if name.startswith("rdma/"):
        return folder_of(source) == "fabric"
    own = [TOP / "src/mpi"] if folder_of(source) == "src/mpi" else []
    for base in [source.parent, *own, *(TOP / folder for folder in SEARCHED)]:
        if (base / name).is_file():
            return folder_of((base / name).resolve()) in ALLOWED[folder_of(source)]
    return True


def faults():
    for source in sorted({path for folder in ALLOWED for path in (TOP / folder).rglob("*.[ch]")}):
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', source.read_text(), re.M):
            if not may_include(source, name):
                yield f"{source.relative_to(TOP)} may not include {name}"


assert may_include(TOP / "src/rma/any.c", "base/error.h")
assert not may_include(TOP / "src/base/any.c", "../rma/rma.h")
assert not may_include(TOP / "fabric/any.c", "shm/shm.h")
assert not may_include(TOP / "src/mpi/any.c", "base/error.h")
assert not may_include(TOP / "src/spmd/any.c", "rdma/fabric.h")
sys.exit("\n".join(faults()) or 0)
