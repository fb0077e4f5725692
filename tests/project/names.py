#!/usr/bin/env python3
"""A type tag or constant that carries Weft's prefix has one meaning in the whole tree."""

import re
import sys
from collections import defaultdict
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]


def definitions(text):
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
    yield from re.findall(r"\b(?:struct|union|enum) (weft_\w+) \{", text)
    for body in re.findall(r"\benum\b[\w ]*\{(.*?)\}", text, re.S):
        yield from re.findall(r"(?:^|,)\s*(WEFT_\w+)", body)


def faults():
    places = defaultdict(list)
    for folder in ["include", "src", "shm", "fabric", "tools", "perf"]:
        for path in sorted((TOP / folder).rglob("*.[ch]")):
            for name in definitions(path.read_text()):
                places[name].append(str(path.relative_to(TOP)))
    assert places["weft_worker"] == ["src/dispatch/worker.h"]
    return [f"{name} is defined in {' and '.join(paths)}" for name, paths in places.items()
            if len(paths) > 1]


assert list(definitions("enum weft_a { WEFT_B = WEFT_C, /* x, WEFT_D */ WEFT_E };")) == [
    "weft_a", "WEFT_B", "WEFT_E"]
sys.exit("\n".join(faults()) or 0)
