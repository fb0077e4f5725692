#!/usr/bin/env python3
"""globals.py STATIC_LIBRARY: only what is truly one for each process is a writable global."""

import re
import subprocess
import sys

# By object file. Communication state does not belong here, but in the worker or a transport.
ALLOWED = {
    "call": {"weft_process_worker", "own_calls"},
    # Settings, the log, errors and counters
    "settings": {"weft_settings", "given"},
    "settings_calls": {"by_program"},
    "settings_value": {"copies"},
    "log": {"log_rank"},
    "error": {"thread_detail", "fatal_hook", "fatal_is_muted"},
    "counters": {"weft_counters"},
    # Tables that are filled once
    "kernels": {"weft_kernels"},
    "types": {"layouts", "short_int_fields", "short_int_parts", "whole_parts", "whole_patterns"},
    # The process's launcher, job and machine
    "boot": {"weft_boot", "exchange_failed"},
    "caller": {"caller"},
    "exchange": {"exchange"},
    "pmi": {"pmi"},
    "pmix": {"pmix", "self", "fence_result", "round_number"},
    "topology": {"machine"},
    "job": {"weft_runtime"},
    "exit": {"weft_ending", "stage"},
    # What the C library keeps for each process: signals, fork handlers, libraries, the environment
    "debugger": {"actions_before"},
    "report": {"action_before"},
    "fork": {"watched"},
    "library": {"weft_libfabric"},
    "environment": {"presets"},
    "presets": {"in_force"},
    "own_pages": {"own"},
    "monitor": {"monitor", "once"},
}


def writable_globals(library):
    symbols = subprocess.check_output(["objdump", "-t", library], text=True)
    for name, table in re.findall(r"^(\w+)\.c\.o:.*\n((?:(?!\w+\.c\.o:).*\n)*)", symbols, re.M):
        for symbol in re.findall(r"\s\.t?(?:bss|data)(?:\.rel|\.rel\.local)?\t\w+ +"
                                 r"(?:\.hidden )?([a-z]\w*)", table):
            yield name, symbol


found = set(writable_globals(sys.argv[1]))
assert ("call", "weft_process_worker") in found and ("error", "thread_detail") in found
sys.exit("\n".join(f"{name}.c has the writable global {symbol}" for name, symbol in sorted(found)
                   if symbol not in ALLOWED.get(name, ())) or 0)
