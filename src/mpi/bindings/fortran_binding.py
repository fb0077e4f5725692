"""Writes the C function that Fortran calls, which converts its arguments and calls C's."""

from c_binding import define
from c_syntax import item_type, wrap
from fortran_modules import has_pointer_form, inner_name, needs_fortran
from fortran_syntax import (QUOTED, RESULTS, has_error_code, has_handle, is_bound_to_c,
                            is_callback, is_in, is_special_list, outlives_call, specific_name)
from table import HANDLES, INTEGERS, Function, Parameter

# These are in src/mpi/fortran.
BY_HAND = {
    "Comm_create_keyval", "Comm_get_attr", "Comm_set_attr", "Type_create_keyval", "Type_get_attr",
    "Type_set_attr", "Win_create_keyval", "Win_get_attr", "Win_set_attr", "Keyval_create",
    "Attr_get", "Attr_put", "Grequest_start", "Register_datarep", "Register_datarep_c", "Init",
    "Init_thread", "Info_create_env", "Info_get", "Info_get_string", "Session_get_nth_pset",
    "Comm_spawn", "Comm_spawn_multiple", "Address", "Type_hindexed", "Type_struct", "Type_extent",
    "Type_lb", "Type_ub", "F_sync_reg", "Sizeof"}
# MPI 5.0 has leading blanks count in these strings, and in no others.
NAMES = {"comm_name", "type_name", "win_name", "string"}
# The counts and datatypes of buffers that the table leaves to the core.
DATA = {"origin_addr": ("origin_count", "origin_datatype")}


def is_text(parameter: Parameter) -> bool:
    return parameter.kind == "string" or parameter.kind.startswith('"char')


def c_parameter(function: Function, parameter: Parameter, is_f08: bool) -> str:
    kind, name = parameter.kind, parameter.name
    if is_callback(parameter):
        return f"weft_fortran_procedure *{name}"
    if kind == "buffer" and is_bound_to_c(function, is_f08):
        return f"const void *{name}_descriptor"
    if kind == "buffer" and is_f08:
        return f"const struct weft_fortran_section *{name}"
    if kind in INTEGERS:
        item = item_type(parameter, function.is_large)
    else:
        item = ("char" if is_text(parameter) else "MPI_Aint" if kind == "state" else
                "int" if kind in HANDLES else "void")
    is_constant = parameter.direction == "in" and item != "void"
    return f"{'const ' * is_constant}{item} *{name}"


def symbol(function: Function, is_f08: bool) -> str:
    """As gfortran spells it."""
    return specific_name(function, is_f08).lower() + "_" * (not is_bound_to_c(function, is_f08))


def head(function: Function, is_f08: bool) -> str:
    """The lengths of strings follow all other arguments."""
    is_inner = needs_fortran(function, is_f08)
    parameters = [c_parameter(function, one, is_f08) for one in function.parameters]
    parameters += ["int *ierror"] * has_error_code(function)
    parameters += [f"size_t {one.name}_length" for one in function.parameters if is_text(one)]
    start = "" if is_inner else "WEFT_MPI_API "
    name = inner_name(function) + "_" if is_inner else symbol(function, is_f08)
    return (f"{start}{function.options.get('returns', 'void')} "
            f"{name}({', '.join(parameters) or 'void'})")


class Binding:
    """The statements of one such function."""

    def __init__(self, function: Function, is_f08: bool) -> None:
        self.function, self.is_f08 = function, is_f08
        self.before: list[str] = []
        self.after: list[str] = []
        self.replaced: dict[str, str] = {}
        arguments = {one.name: self.take(one) for one in function.parameters} | self.replaced
        self.call = f"P{function.name}({', '.join(arguments.values())})"

    def take(self, parameter: Parameter) -> str:
        """Returns C's argument."""
        name, kind = parameter.name, parameter.kind
        if kind == "buffer" and self.is_f08:
            return self.take_section(parameter)
        if kind in ("buffer", "status"):
            return f"weft_fortran_{kind}({name})"
        if is_special_list(parameter):
            return f"weft_fortran_list({name})"
        if is_callback(parameter):
            return f"({kind[1:-1]}){name}"
        if kind == "string":
            return self.take_string(parameter)
        if kind == "file":
            return self.take_file(parameter)
        if kind == "index":
            self.take_index(parameter)
        if name == "buffer_addr":
            self.before.append("void *detached = NULL;")
            self.after.append("*(void **)buffer_addr = weft_fortran_address(detached);"
                              if self.is_f08 else "(void)buffer_addr;")
            return "&detached"
        if self.function.stem in ("Cancel", "Abi_set_fortran_booleans") and name != "logical_size":
            return f"&(int){{*{name}}}"
        is_value = parameter.direction == "in" and not parameter.is_array and kind not in QUOTED
        return "*" * is_value + name

    def take_string(self, parameter: Parameter) -> str:
        name, text = parameter.name, parameter.name + "_text"
        if parameter.direction == "in":
            reader = "name" if name in NAMES else "word"
            self.before.append(f"char *{text} = weft_fortran_read_{reader}({name}, {name}_length);")
            self.after.append(f"free({text});")
        else:
            self.before.append(f"char {text}[{parameter.length} + 1];")
            self.after.append(f"if (!code) weft_fortran_write({name}, {name}_length, {text});")
        return text

    def take_file(self, parameter: Parameter) -> str:
        name = parameter.name
        if parameter.direction == "in":
            return f"PMPI_File_f2c(*{name})"
        start = "MPI_FILE_NULL" if parameter.direction == "out" else f"PMPI_File_f2c(*{name})"
        self.before.append(f"MPI_File {name}_handle = {start};")
        self.after.append(f"*{name} = PMPI_File_c2f({name}_handle);")
        return f"&{name}_handle"

    def take_index(self, parameter: Parameter) -> None:
        name = parameter.name
        if parameter.is_array:
            self.before.append(f"*{parameter.length} = MPI_UNDEFINED;")
            self.after.append(f"for (int i = 0; i < *{parameter.length}; i++) {name}[i]++;")
        else:
            self.before.append(f"*{name} = MPI_UNDEFINED;")
            self.after.append(f"if (*{name} != MPI_UNDEFINED) ++*{name};")

    def take_section(self, parameter: Parameter) -> str:
        """Chooses among the ways that src/mpi/fortran/call.h has."""
        function, name = self.function, parameter.name
        if is_bound_to_c(function, True):
            self.before += [f"struct weft_fortran_section {name}[1];",
                            f"weft_fortran_describe({name}_descriptor, {name});"]
        is_written = str(parameter.direction != "in").lower()
        if function.stem in ("Fetch_and_op", "Compare_and_swap"):
            way = f"item(&call, {name}, *datatype)"
        elif data := parameter.data or DATA.get(name):
            count, datatype = data
            self.before.append(f"struct weft_fortran_data {name}_data = weft_fortran_data(&call, "
                               f"{name}, *{count}, *{datatype}, {is_written});")
            cast = "" if function.is_large else "(int)"
            self.replaced |= {count: f"{cast}{name}_data.count", datatype: f"{name}_data.type"}
            return f"{name}_data.address"
        elif function.stem == "Get_address" or function.stem.endswith("_end"):
            return f"weft_fortran_buffer({name}->base)"
        elif lifetime(function) == "UNKNOWN":
            way = f"memory(&call, {name})"
        else:
            way = f"copy(&call, {name}, {is_written})"
        self.before.append(f"void *{name}_address = weft_fortran_{way};")
        return name + "_address"

    def statements(self) -> list[str]:
        function = self.function
        if not has_error_code(function):
            return ["return " * (function.options["returns"] in RESULTS) + self.call + ";"]
        if any("&call" in line for line in self.before):
            request = "request" if lifetime(function) == "REQUEST" else "NULL"
            lines = [f'struct weft_fortran_call call = {{.name = "{function.name}", '
                     f".lifetime = WEFT_FORTRAN_{lifetime(function)}, {owner(function)}}};",
                     *self.before, f"int code = call.code ? call.code : {self.call};",
                     f"code = weft_fortran_finish(&call, code, {request});"]
        else:
            lines = [*self.before, f"int code = {self.call};"]
        return [*lines, *self.after, "weft_fortran_return(ierror, code);"]


def lifetime(function: Function) -> str:
    """Until when MPI uses the buffers."""
    if not outlives_call(function):
        return "CALL"
    # A flush completes a one-sided request's transfer too, and only collectives tell of a start.
    is_unseen = has_handle(function, "win") or (
        function.stem.endswith("_init") and function.form != "PERSISTENT")
    return "REQUEST" if has_handle(function, "request") and not is_unseen else "UNKNOWN"


def owner(function: Function) -> str:
    """Whose error handler hears of a refused section."""
    for one in function.parameters:
        if one.kind in ("comm", "win", "file", "session") and one.direction == "in":
            return f".raise = weft_fortran_raise_on_{one.kind}, .owner = *{one.name}"
    return ".raise = weft_fortran_raise_on_none"


def is_shared(function: Function) -> bool:
    """Whether one C function serves all three bindings: typed handles are laid out as integers."""
    return is_in(function, False) and not any(
        one.kind == "buffer" or one.name == "buffer_addr" for one in function.parameters)


def forms(function: Function) -> list[bool]:
    """The values of is_f08 for which there is a C function."""
    if is_shared(function):
        return [False]
    return [is_f08 for is_f08 in (False, True) if is_in(function, is_f08)]


def prototypes(function: Function) -> list[str]:
    return [wrap(head(function, is_f08) + ";") for is_f08 in forms(function)]


def definitions(function: Function) -> list[str]:
    if function.stem in BY_HAND:
        return []
    return [define(head(function, is_f08), Binding(function, is_f08).statements())
            for is_f08 in forms(function)]


def aliases(function: Function) -> dict[str, str]:
    """The other names of the procedures, with the symbols that they stand for."""
    names = {symbol(function, is_f08): symbol(function, is_f08 and not is_shared(function))
             for is_f08 in (False, True) if is_in(function, is_f08)}
    if has_pointer_form(function) and is_in(function, False):
        names[function.name.lower() + "_cptr_"] = symbol(function, False)
    return ({name: target for name, target in names.items() if name != target}
            | {"p" + name: target for name, target in names.items()})
