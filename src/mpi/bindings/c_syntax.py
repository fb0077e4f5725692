"""How the table's functions are declared in C."""

import textwrap

from table import HANDLES, INTEGERS, Function, Parameter


def handle_type(kind: str) -> str:
    return "MPI_" + kind.capitalize()


def null_handle(kind: str) -> str:
    return f"MPI_{kind.upper()}_NULL"


def item_type(parameter: Parameter, is_large: bool) -> str:
    """The type of a scalar, or of what a pointer or an array holds."""
    if parameter.kind in INTEGERS:
        return INTEGERS[parameter.kind][is_large]
    if parameter.kind in HANDLES:
        return handle_type(parameter.kind)
    return {"string": "char", "status": "MPI_Status"}.get(parameter.kind, "void")


def c_type(parameter: Parameter, is_large: bool) -> str:
    if parameter.kind.startswith('"'):
        return parameter.kind.strip('"')
    item = item_type(parameter, is_large)
    if parameter.direction != "in" or parameter.kind == "state":
        return item + " *"
    if parameter.is_array or parameter.kind in ("buffer", "string", "status"):
        return f"const {item} *"
    return item


def declare(type_name: str, name: str) -> str:
    if type_name == "...":
        return type_name
    if "(*)" in type_name:
        return type_name.replace("(*)", f"(*{name})")
    return type_name + name if type_name.endswith("*") else f"{type_name} {name}"


def wrap(statement: str, indent: str = "") -> str:
    """Breaks a long line after commas."""
    lines = textwrap.wrap(statement.replace(" ", "\0").replace(",\0", ", "), 100,
                          initial_indent=indent, subsequent_indent=indent + "        ",
                          break_long_words=False, break_on_hyphens=False)
    return "\n".join(lines).replace("\0", " ")


def prototype(function: Function, name: str) -> str:
    parameters = ", ".join(declare(c_type(parameter, function.is_large), parameter.name)
                           for parameter in function.parameters)
    return f"{function.options.get('returns', 'int')} {name}({parameters or 'void'})"


def exported_names(function: Function) -> list[str]:
    """MPICH's internal functions have no name for profiling layers."""
    is_internal = not function.name.startswith(("MPI_", "MPIX_"))
    return [function.name] if is_internal else [function.name, "P" + function.name]
