"""Which of the table's functions Fortran has, and how their procedures are declared."""

import textwrap
from dataclasses import replace

from c_syntax import handle_type, item_type
from table import HANDLES, INTEGERS, Function, Parameter, parse_row, read_chapters

ONLY_IN_FORTRAN = ["F_sync_reg(inout buffer buf) returns=void", "Sizeof(buffer x, out int size)"]
WITHOUT_COMMAND_LINE = {"Init", "Init_thread", "Info_create_env"}
# Fortran cannot tell their large-count forms from the others by the arguments' types.
OWN_GENERIC_NAME = {"MPI_Op_create_c", "MPI_Register_datarep_c"}

KINDS = {"int": "integer", "MPI_Aint": "integer(MPI_ADDRESS_KIND)",
         "MPI_Offset": "integer(MPI_OFFSET_KIND)", "MPI_Count": "integer(MPI_COUNT_KIND)"}
# DOUBLE PRECISION would grow in a program that is built with -fdefault-real-8.
RESULTS = {"double": "real(selected_real_kind(15))", "MPI_Aint": KINDS["MPI_Aint"]}
# The type, intent and shape of what the table gives as a C type.
QUOTED = {
    '"int (*)[3]"': ("integer", "in", "(3, *)"),
    '"char **"': ("character(len=*)", "in", "(*)"),
    '"char ***"': ("character(len=*)", "in", "(count, *)"),
    '"const MPI_Fint *"': ("integer", "in", "(MPI_STATUS_SIZE)"),
    '"MPI_Fint *"': ("integer", "out", "(MPI_STATUS_SIZE)"),
    '"const MPI_F08_status *"': ("type(MPI_Status)", "in", ""),
    '"MPI_F08_status *"': ("type(MPI_Status)", "out", ""),
}


def as_in_fortran(function: Function, parameter: Parameter) -> Parameter:
    if function.stem.endswith("fortran_booleans") and parameter.kind == "state":
        return replace(parameter, kind="logical")
    if "deprecated" in function.options and parameter.kind in ("aint", "state"):
        return replace(parameter, kind="int")
    if function.stem == "Cancel":
        return replace(parameter, direction="in")
    return parameter


def adapt(function: Function) -> Function:
    if function.stem == "Pcontrol":
        return replace(function, parameters=function.parameters[:1], options={"returns": "void"})
    dropped = ("argc", "argv") if function.stem in WITHOUT_COMMAND_LINE else ()
    return replace(function, parameters=tuple(
        as_in_fortran(function, one) for one in function.parameters if one.name not in dropped))


def is_redundant(function: Function) -> bool:
    """A large-count form that only turns addresses into counts, which are of the same kind."""
    return function.is_large and not any(one.grows and INTEGERS[one.kind][0] == "int"
                                         for one in function.parameters)


def read_functions() -> list[Function]:
    functions = [function for chapter in read_chapters("mpich") for function in chapter.functions
                 if function.name.startswith("MPI_") and not function.name.startswith("MPI_T_")
                 and "c_only" not in function.options and not is_redundant(function)]
    return [*map(adapt, functions), *(parse_row(row, {}) for row in ONLY_IN_FORTRAN)]


def is_in(function: Function, is_f08: bool) -> bool:
    """Whether mpi_f08 has it, or else whether the mpi module and mpif.h do."""
    if is_f08:
        return "deprecated" not in function.options
    return not function.name.endswith("_c") and function.stem != "Sizeof"


def has_buffer(function: Function) -> bool:
    return any(one.kind == "buffer" for one in function.parameters)


def takes_sections(function: Function, is_f08: bool) -> bool:
    return is_f08 and has_buffer(function)


def has_error_code(function: Function) -> bool:
    return "returns" not in function.options


def is_callback(parameter: Parameter) -> bool:
    return "_function" in parameter.kind


def has_handle(function: Function, kind: str) -> bool:
    return any(one.kind == kind for one in function.parameters)


def outlives_call(function: Function) -> bool:
    """Whether MPI may use the buffers after the call has returned."""
    return (has_handle(function, "request") or has_handle(function, "win")
            or function.stem.endswith(("_begin", "_end", "_attach", "_attach_buffer"))
            or function.stem in ("Get_address", "Free_mem", "F_sync_reg"))


def is_bound_to_c(function: Function, is_f08: bool) -> bool:
    """To any other procedure, gfortran passes a temporary copy of a section such as a(:)%x."""
    return takes_sections(function, is_f08) and outlives_call(function)


def generic_name(function: Function) -> str:
    name = function.name
    return name if name in OWN_GENERIC_NAME else name.removesuffix("_c")


def specific_name(function: Function, is_f08: bool) -> str:
    """The standard's name for the procedure, by which profiling layers replace it."""
    return function.name + (("_f08ts" if has_buffer(function) else "_f08") if is_f08 else "")


def type_of(function: Function, parameter: Parameter, is_f08: bool) -> str:
    kind = parameter.kind
    if kind in HANDLES or kind == "status":
        return f"type({handle_type(kind)})" if is_f08 else "integer"
    if kind == "logical":
        return kind
    if kind in INTEGERS:
        return KINDS[item_type(parameter, function.is_large)]
    if kind == "string":
        return "character(len=*)"
    if kind not in ("state", "address"):
        raise SystemExit(f"{function.name}: Fortran has no type for {kind}. Is the row c_only?")
    return "type(c_ptr)" if kind == "address" and is_f08 else KINDS["MPI_Aint"]


def is_special_list(parameter: Parameter) -> bool:
    return parameter.name.endswith(("weights", "errcodes"))


def may_be_special(parameter: Parameter) -> bool:
    """Whether an argument may be a constant such as MPI_STATUS_IGNORE, which nothing may change."""
    return parameter.kind in ("buffer", "status") or is_special_list(parameter)


def intent(parameter: Parameter, direction: str, is_f08: bool) -> str:
    """The mpi module leaves outputs open, since old programs pass anything for unused ones."""
    is_open = direction != "in" and (not is_f08 or may_be_special(parameter))
    return "" if is_open else f", intent({direction})"


def declare(function: Function, parameter: Parameter, is_f08: bool) -> list[str]:
    name, kind = parameter.name, parameter.kind
    if is_callback(parameter):
        interface = kind.strip('" *')
        return [f"procedure({interface}) :: {name}" if is_f08 else f"external :: {name}"]
    if kind in QUOTED:
        type_name, direction, shape = QUOTED[kind]
        return [f"{type_name}{intent(parameter, direction, is_f08)} :: {name}{shape}"]
    attributes = intent(parameter, parameter.direction, is_f08)
    is_memory = kind == "buffer" or parameter.is_array
    if is_memory and has_buffer(function) and outlives_call(function):
        # gfortran's optimizer ignores ASYNCHRONOUS. TARGET tells it that MPI keeps the address.
        attributes += ", asynchronous" * is_f08 + ", target"
    if kind == "buffer" and takes_sections(function, is_f08):
        return [f"type(*){attributes} :: {name}(..)"]
    if kind == "buffer" or (name == "buffer_addr" and not is_f08):
        return [f"!GCC$ attributes no_arg_check :: {name}", f"type(*){attributes} :: {name}(*)"]
    bounds = ["MPI_STATUS_SIZE"] * (kind == "status" and not is_f08) + ["*"] * parameter.is_array
    shape = f"({', '.join(bounds)})" if bounds else ""
    return [f"{type_of(function, parameter, is_f08)}{attributes} :: {name}{shape}"]


def procedure(function: Function, name: str, is_f08: bool, scope: list[str],
              body: list[str]) -> list[str]:
    """`scope` brings in the kinds and types."""
    names = [one.name for one in function.parameters]
    lines = [line for one in function.parameters for line in declare(function, one, is_f08)]
    if has_error_code(function):
        names.append("ierror")
        lines.append("integer, optional, intent(out) :: ierror" if is_f08 else "integer :: ierror")
    result = RESULTS.get(function.options.get("returns", ""))
    if result:
        lines.append(f"{result} :: {name}")
    word = "function" if result else "subroutine"
    first = f"{word} {name}({', '.join(names)})" + " bind(C)" * is_bound_to_c(function, is_f08)
    return block(first, [*scope, *lines, *body], f"end {word}")


def block(first: str, lines: list[str], last: str) -> list[str]:
    return [first, *("    " + line if line else "" for line in lines), last]


def source(lines: list[str]) -> str:
    """Free-form text, with long lines continued."""
    return "".join(" &\n".join(textwrap.wrap(line, 98, subsequent_indent=" " * 16,
                                             break_on_hyphens=False)) + "\n" for line in lines)
