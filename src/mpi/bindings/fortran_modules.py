"""Writes the modules mpi and mpi_f08, and the two that they share."""

from fortran_constants import (HANDLE_TYPES, INTEGER_STATUSES, SPECIALS, Special, read_callbacks,
                               read_numbers)
from fortran_syntax import (KINDS, block, generic_name, is_bound_to_c, is_in, procedure,
                            specific_name, takes_sections)
from table import Function

COMPARISONS = {"==": "equal", "/=": "unequal"}


def module(name: str, uses: list[str], lines: list[str]) -> list[str]:
    borrowed = "c_char, c_int, c_ptr"
    return block(f"module {name}", [
        f"use, intrinsic :: iso_c_binding, only: {borrowed}", *(f"use {one}" for one in uses),
        "implicit none", f"private :: {borrowed}", *lines], "end module")


def variable(special: Special) -> str:
    """It has the address of mpif.h's common block."""
    kind = "c_int" if special.type == "integer" else "c_char"
    return (f'{special.type}(kind={kind}), target, bind(C, name="{special.common_block}_") :: '
            + special.name + special.shape)


def constants_module() -> list[str]:
    return module("weft_mpi_constants", [], [
        *(f"{KINDS[one.type]}, parameter :: {one.name} = {one.value}"
          for one in read_numbers() if one.type in KINDS), *map(variable, SPECIALS)])


def types_module() -> list[str]:
    lines = block("type, bind(C) :: MPI_Status",
                  ["integer(c_int), private :: count_lo, count_hi_and_cancelled",
                   "integer(c_int) :: MPI_SOURCE, MPI_TAG, MPI_ERROR"], "end type")
    for name in HANDLE_TYPES:
        lines += block(f"type, bind(C) :: {name}", ["integer(c_int) :: MPI_VAL"], "end type")
    functions = []
    for operator, word in COMPARISONS.items():
        names = [f"{word}_{name}" for name in HANDLE_TYPES]
        lines += block(f"interface operator({operator})", [f"procedure {', '.join(names)}"],
                       "end interface") + [f"private :: {', '.join(names)}"]
        for name, handle in zip(names, HANDLE_TYPES):
            functions += block(f"elemental logical function {name}(left, right)",
                               [f"type({handle}), intent(in) :: left, right",
                                f"{name} = left%MPI_VAL {operator} right%MPI_VAL"], "end function")
    return module("weft_mpi_types", [], [*lines, "contains", *functions])


def interface(function: Function, name: str, is_f08: bool) -> list[str]:
    return procedure(function, name, is_f08, ["import", "implicit none"], [])


def generic(name: str, bodies: dict[str, list[str]]) -> list[str]:
    """A generic name for these interfaces, and the same again for profiling layers."""
    lines = block(f"interface {name}", sum(bodies.values(), []), "end interface")
    lines += [f"procedure({specific}){', bind(C)' * body[0].endswith('bind(C)')} :: P{specific}"
              for specific, body in bodies.items()]
    return lines + block(f"interface P{name}", [f"procedure P{one}" for one in bodies],
                         "end interface")


def has_pointer_form(function: Function) -> bool:
    return any(one.name == "baseptr" for one in function.parameters)


def old_interfaces(function: Function) -> list[str]:
    name = function.name
    body = interface(function, name, False)
    if not has_pointer_form(function):
        return block("interface", body, "end interface") + [f"procedure({name}) :: P{name}"]
    with_pointer = [line.replace(KINDS["MPI_Aint"] + " :: baseptr", "type(c_ptr) :: baseptr")
                    for line in interface(function, name + "_cptr", False)]
    return generic(name, {name: body, name + "_cptr": with_pointer})


def user_module(name: str, is_f08: bool, lines: list[str]) -> list[str]:
    uses = ["weft_mpi_constants", "weft_mpi_types", *["weft_mpi_callbacks"] * is_f08]
    return module(name, uses, [
        *(f"logical, parameter :: {flag} = .{str(is_f08).lower()}."
          for flag in ("MPI_SUBARRAYS_SUPPORTED", "MPI_ASYNC_PROTECTS_NONBLOCKING")), *lines])


def mpi_module(functions: list[Function]) -> list[str]:
    """MPI_Sizeof must see its argument's descriptor, so it is the one of mpi_f08."""
    sizeof = next(one for one in functions if one.stem == "Sizeof")
    specific = specific_name(sizeof, True)
    return user_module("mpi", False, [
        *generic(sizeof.name, {specific: interface(sizeof, specific, True)}),
        *(f"integer, parameter :: {one.name} = {one.value}"
          for one in read_numbers() if one.type in HANDLE_TYPES),
        *map(variable, INTEGER_STATUSES),
        *(f"external :: {name}" for name in read_callbacks(False)),
        *(line for one in functions if is_in(one, False) for line in old_interfaces(one))])


def mpi_f08_module(functions: list[Function]) -> list[str]:
    generics: dict[str, dict[str, list[str]]] = {}
    for function in functions:
        if is_in(function, True):
            name = specific_name(function, True)
            generics.setdefault(generic_name(function), {})[name] = interface(function, name, True)
    return user_module("mpi_f08", True, [
        *(f"type({one.type}), parameter :: {one.name} = {one.type}({one.value})"
          for one in read_numbers() if one.type in HANDLE_TYPES),
        'type(MPI_Status), target, bind(C, name="weft_fortran_f08_status_ignore") :: '
        "MPI_STATUS_IGNORE",
        'type(MPI_Status), target, bind(C, name="weft_fortran_f08_statuses_ignore") :: '
        "MPI_STATUSES_IGNORE(1)",
        *(f"procedure({kind}) :: {name}" for name, kind in read_callbacks(True).items()),
        *(line for name, bodies in generics.items() for line in generic(name, bodies))])


def needs_fortran(function: Function, is_f08: bool) -> bool:
    """Whether the procedure gets the compiler's own descriptors of arrays, which C cannot read."""
    return takes_sections(function, is_f08) and not is_bound_to_c(function, is_f08)


def inner_name(function: Function) -> str:
    """Of the C function behind such a procedure."""
    return "weft_fortran_" + function.name.removeprefix("MPI_").lower()


def section_procedure(function: Function) -> list[str]:
    arguments = [f"section_of({one.name})" if one.kind == "buffer" else one.name
                 for one in function.parameters]
    body = [f"external :: {inner_name(function)}", "integer :: code",
            f"call {inner_name(function)}({', '.join(arguments)}, code)",
            "if (present(ierror)) ierror = code"]
    scope = ["use weft_mpi_sections", "use weft_mpi_types", "implicit none"]
    return procedure(function, specific_name(function, True), True, scope, body)


def section_procedures(functions: list[Function]) -> list[str]:
    return [line for one in functions if is_in(one, True) and needs_fortran(one, True)
            for line in section_procedure(one)]
