"""MPI's constants for Fortran, and mpif.h."""

import re
from dataclasses import dataclass

from c_syntax import handle_type
from fortran_syntax import KINDS, RESULTS
from table import HANDLES, HERE, Function, read_constants

HANDLE_TYPES = sorted(map(handle_type, HANDLES))


@dataclass(frozen=True)
class Special:
    """A constant that is known by its address. src/mpi/fortran/special.c has the storage."""
    name: str
    type: str
    shape: str = ""

    @property
    def common_block(self) -> str:
        return "weft_fortran_" + self.name.removeprefix("MPI_").lower()


SPECIALS = [
    Special("MPI_BOTTOM", "integer"), Special("MPI_IN_PLACE", "integer"),
    Special("MPI_BUFFER_AUTOMATIC", "integer"), Special("MPI_ERRCODES_IGNORE", "integer", "(1)"),
    Special("MPI_UNWEIGHTED", "integer", "(1)"), Special("MPI_WEIGHTS_EMPTY", "integer", "(1)"),
    Special("MPI_ARGV_NULL", "character", "(1)"), Special("MPI_ARGVS_NULL", "character", "(1, 1)")]
INTEGER_STATUSES = [Special("MPI_STATUS_IGNORE", "integer", "(MPI_STATUS_SIZE)"),
                    Special("MPI_STATUSES_IGNORE", "integer", "(MPI_STATUS_SIZE, 1)")]


@dataclass(frozen=True)
class Number:
    name: str
    type: str  # in C
    value: str


def as_signed(text: str) -> int:
    value = int(text, 0)
    return value - 2**32 if value >= 2**31 else value


def read_numbers() -> list[Number]:
    """The integers and the handles."""
    numbers = [Number(f"MPI_{name}_KIND", "int", f"selected_int_kind({digits})") for name, digits in
               [("INTEGER", 9), ("ADDRESS", 18), ("OFFSET", 18), ("COUNT", 18)]]
    numbers += [Number(name, "int", value) for name, value in re.findall(
        r"#define (MPI_\w*VERSION) (\d+)", (HERE / "mpi.h.in").read_text())]
    for constant in read_constants("mpich"):
        name = constant.name
        if not name.startswith("MPI_") or name.startswith("MPI_T_"):
            continue
        if constant.type in KINDS or constant.type in HANDLE_TYPES:
            value = as_signed(constant.value)
            if name.startswith("MPI_MAX_"):
                value -= 1  # Fortran's strings have no terminator
            elif name.startswith("MPI_F_"):
                value += name != "MPI_F_STATUS_SIZE"  # its arrays begin at 1
                name = name.replace("_F_", "_")
            numbers.append(Number(name, constant.type, str(value)))
    return numbers


def read_callbacks(is_f08: bool) -> dict[str, str]:
    """The predefined callbacks, with the names of their interfaces."""
    absent = (["MPI_Copy_function *", "MPI_Delete_function *"] if is_f08
              else ["MPI_Datarep_conversion_function_c *"])
    return {constant.name: constant.type.strip(" *") for constant in read_constants("mpich")
            if "_function" in constant.type and constant.type not in absent}


def header(functions: list[Function]) -> str:
    """No line is continued or passes column 72, so it is valid in both source forms."""
    lines = []
    for number in read_numbers():
        lines += [f"{KINDS.get(number.type, 'integer')} {number.name}",
                  f"parameter ({number.name} = {number.value})"]
    for name in "MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING":
        lines += [f"logical {name}", f"parameter ({name} = .false.)"]
    for special in SPECIALS + INTEGER_STATUSES:
        lines += [f"{special.type} {special.name}{special.shape}",
                  f"common /{special.common_block}/ {special.name}",
                  f"save /{special.common_block}/"]
    lines += [f"external {name}" for name in read_callbacks(False)]
    for function in functions:
        if result := RESULTS.get(function.options.get("returns", "")):
            names = f"{function.name}, P{function.name}"
            lines += [f"{result} {names}", f"external {names}"]
    assert max(map(len, lines)) <= 66
    return "".join(f"      {line}\n" for line in lines)
