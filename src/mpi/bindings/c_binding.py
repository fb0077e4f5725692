"""Writes the C function that stands between a program and the core."""

import re
from typing import Iterator

from c_syntax import (c_type, exported_names, handle_type, item_type, null_handle, prototype,
                      wrap)
from table import Function, Parameter

OWNERS = ("comm", "win", "file", "session")


def object_name(kind: str) -> str:
    return "weft_mpi_" + {"datatype": "type", "win": "window"}.get(kind, kind)


def kind_constant(kind: str) -> str:
    return "WEFT_MPI_" + {"win": "window"}.get(kind, kind).upper()


def core_name(function: Function) -> str:
    return "weft_mpi_" + function.stem.lower()


def is_plain(function: Function) -> bool:
    return "plain" in function.options or "returns" in function.options


def data_parts(function: Function) -> set[str]:
    """The counts and datatypes that reach the core inside a buffer's data."""
    return {name for parameter in function.parameters for name in parameter.data or ()}


def core_parameters(function: Function) -> list[Parameter]:
    hidden = set() if is_plain(function) else data_parts(function)
    return [parameter for parameter in function.parameters if parameter.name not in hidden]


def core_type(parameter: Parameter) -> str:
    pointer = "" if parameter.direction == "in" else "*"
    if parameter.data:
        return "const struct weft_mpi_data *"
    if parameter.is_handle:
        return f"struct {object_name(parameter.kind)} *{pointer}"
    if parameter.grows:
        return "struct weft_mpi_numbers" if parameter.is_array else f"MPI_Count {pointer}".strip()
    return c_type(parameter, True)


def core_prototype(function: Function) -> str:
    types = [c_type(parameter, True) if is_plain(function) else core_type(parameter)
             for parameter in core_parameters(function)]
    result = function.options.get("returns", "int")
    return wrap(f"{result} {core_name(function)}({', '.join(types) or 'void'});")


class Binding:
    """The statements of a function that checks, converts, calls the core and raises."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.before: list[str] = []
        self.after: list[str] = []
        self.arguments = {"is_large": str(function.is_large).lower(),
                          "__func__": f'"{function.name}"'}
        self.owner = "NULL"
        for parameter in self.in_order_of_checks():
            self.take(parameter)

    def owning_parameter(self) -> Parameter | None:
        inputs = [one for one in self.function.parameters
                  if one.is_handle and one.direction != "out" and not one.is_unchecked]
        if "on" in self.function.options:
            words = re.findall(r"\w+", self.function.options["on"])
            return next((one for one in inputs if one.name in words), None)
        return next((one for one in inputs if one.kind in OWNERS), None)

    def in_order_of_checks(self) -> Iterator[Parameter]:
        """The owner comes first, to get the others' errors, and a buffer after its datatype."""
        first = self.owning_parameter()
        if "running" in self.function.options:
            self.refuse("!weft_mpi_is_running()", "weft_mpi_check_running()")
        if first:
            if first.kind == "file":
                self.owner = "weft_mpi_file_object(NULL)"
            yield first
            self.owner = self.arguments[first.name].lstrip("&")
            if first.kind == "file":
                self.owner = f"weft_mpi_file_object({self.owner})"
        if "on" in self.function.options:
            expression = self.function.options["on"]
            if first:
                expression = re.sub(rf"\b{first.name}\b", first.name + "_object", expression)
            self.before.append(f"const void *owner = {expression};")
            self.owner = "owner"
        rest = [one for one in self.function.parameters if one is not first]
        yield from sorted(rest, key=lambda one: (one.data is not None, one.is_array))

    def refuse(self, condition: str, code: str) -> None:
        self.before += [f"if ({condition})", "    return weft_mpi_raise_failure("
                        f'{self.owner}, "{self.function.name}", {code});']

    def take(self, parameter: Parameter) -> None:
        self.arguments[parameter.name] = parameter.name
        if not parameter.is_unchecked:
            self.check_pointer(parameter)
            self.check_sign(parameter)
        if parameter.data:
            self.take_data(parameter, *parameter.data)
        elif parameter.is_handle:
            self.take_handle(parameter)
        elif parameter.grows:
            self.take_number(parameter)

    def check_pointer(self, parameter: Parameter) -> None:
        name, is_input = parameter.name, parameter.direction == "in"
        null = f'weft_mpi_null_argument("{name}")'
        if parameter.is_array:
            if parameter.length != "*":
                self.refuse(f"{parameter.length} > 0 && !{name}", null)
        elif parameter.kind == "status" and parameter.direction == "out":
            self.refuse(f"weft_mpi_status_is_missing({name})", null)
        elif parameter.kind == "status":
            self.refuse(f"!{name} || {name} == MPI_STATUS_IGNORE", "weft_mpi_no_status()")
        elif parameter.kind == "string" or not (is_input or parameter.kind == "buffer"):
            if not parameter.is_optional:
                self.refuse(f"!{name}", null)

    def check_sign(self, parameter: Parameter) -> None:
        error_class = {"count": "MPI_ERR_COUNT", "length": "MPI_ERR_ARG"}.get(parameter.kind)
        name = parameter.name
        if (error_class and parameter.direction == "in" and not parameter.is_array
                and name not in data_parts(self.function)):
            self.refuse(f"{name} < 0", f'weft_mpi_negative({error_class}, "{name}", {name})')

    def take_data(self, parameter: Parameter, count: str, datatype: str) -> None:
        data = parameter.name + "_data"
        self.before += [f"struct weft_mpi_data {data};",
                        f"code = weft_mpi_data_from(&{data}, {parameter.name}, {count}, "
                        f"{self.arguments[datatype]});"]
        self.refuse("code", "code")
        self.arguments[parameter.name] = "&" + data

    def unless_input_is_lost(self, output: Parameter) -> str:
        """Programs build datatypes and groups in place, and a failure must leave them theirs."""
        differs = [f"*{output.name} != {one.name}" for one in self.function.parameters
                   if one.is_handle and one.direction == "in" and one.kind == output.kind]
        if output.kind not in ("datatype", "group") or not differs:
            return ""
        return f"if (!code || ({' && '.join(differs)})) "

    def take_handle(self, parameter: Parameter) -> None:
        name, kind = parameter.name, parameter.kind
        local, null = name + "_object", null_handle(kind)
        handle = name if parameter.direction == "in" else "*" + name
        found = "NULL" if parameter.direction == "out" else f"{object_name(kind)}_of({handle})"
        self.before.append(f"struct {object_name(kind)} *{local} = {found};")
        self.arguments[name] = local if parameter.direction == "in" else "&" + local
        if parameter.direction == "out":
            self.after.append(f"{self.unless_input_is_lost(parameter)}"
                              f"{handle} = {local} ? ({handle_type(kind)})"
                              f"weft_mpi_handle_of({local}) : {null};")
            return
        if parameter.direction == "inout":
            self.after.append(f"if (!{local}) {handle} = {null};")
        if not parameter.is_unchecked:
            may_be_null = parameter.is_optional or name in data_parts(self.function)
            self.refuse(f"!{local} && {handle} != {null}" if may_be_null else f"!{local}",
                        f"weft_mpi_bad_handle({kind_constant(kind)}, WEFT_MPI_NUMBER({handle}))")

    def take_number(self, parameter: Parameter) -> None:
        name, is_int = parameter.name, item_type(parameter, self.function.is_large) == "int"
        if parameter.is_array:
            numbers = name + "_numbers"
            self.before.append(f"struct weft_mpi_numbers {numbers} = "
                               f"weft_mpi_{'ints' if is_int else 'longs'}({name});")
            self.arguments[name] = numbers
        elif is_int and parameter.direction != "in":
            wide = name + "_wide"
            start = "0" if parameter.direction == "out" else "*" + name
            self.before.append(f"MPI_Count {wide} = {start};")
            self.after.append(f"if (!code) *{name} = weft_mpi_narrow({wide});")
            self.arguments[name] = "&" + wide

    def statements(self) -> list[str]:
        if "forms" in self.function.options:
            self.arguments["call"] = (
                f"&(struct weft_mpi_call){{WEFT_MPI_{self.function.form}, comm_object, "
                f"{self.arguments.get('request', 'NULL')}}}")
        call = re.sub(r'(?<![\w>."])\w+', lambda word: self.arguments.get(word[0], word[0]),
                      core_call(self.function))
        return ["int code;", *self.before, f"code = {call};", *self.after,
                f'return weft_mpi_raise({self.owner}, "{self.function.name}", code);']


def core_call(function: Function) -> str:
    names = ", ".join(parameter.name for parameter in core_parameters(function))
    return function.call or f"{core_name(function)}({names})"


def refusal(function: Function) -> list[str]:
    comm = next((f"weft_mpi_comm_of({one.name})" for one in function.parameters
                 if one.kind == "comm" and one.direction == "in"), "NULL")
    return [f'return weft_mpi_raise({comm}, "{function.name}", weft_mpi_unsupported());']


def define(head: str, statements: list[str]) -> str:
    body = "".join(wrap(line.lstrip(), " " * (4 + len(line) - len(line.lstrip()))) + "\n"
                   for line in statements)
    return f"{wrap(head + ' {')}\n{body}}}\n"


def with_shortcut(function: Function) -> str:
    """The checked way is a function of its own, so that the shortcut needs no stack frame."""
    checked = "checked_" + function.name.removeprefix("MPI_").lower()
    names = ", ".join(parameter.name for parameter in function.parameters)
    return "\n".join([
        define("__attribute__((noinline)) static " + prototype(function, checked),
               Binding(function).statements()),
        define(prototype(function, function.name),
               ["int code;",
                f"bool is_done = {core_name(function)}_shortcut(__func__, &code, {names});",
                "if (__builtin_expect(is_done, 1)) return code;",
                f"return {checked}({names});"])])


def definition(function: Function) -> str:
    head = prototype(function, function.name)
    if "unsupported" in function.options:
        text = define(head, refusal(function))
    elif is_plain(function):
        text = define(head, [f"return {core_call(function)};"])
    elif "shortcut" in function.options:
        text = with_shortcut(function)
    else:
        text = define(head, Binding(function).statements())
    return text + "".join(
        wrap(f'__typeof__({function.name}) {alias} __attribute__((alias("{function.name}")));')
        + "\n" for alias in exported_names(function)[1:])
