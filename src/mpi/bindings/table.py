"""Reads the table of MPI's functions and constants. README.md has the syntax."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Iterator

HERE = Path(__file__).parent

HANDLES = {"comm", "datatype", "errhandler", "file", "group", "info", "message", "op", "request",
           "session", "win"}
# The C type of each kind of integer, and its type in a large-count form.
INTEGERS = {
    "int": ("int", "int"), "logical": ("int", "int"), "index": ("int", "int"),
    "length": ("int", "int"), "count": ("int", "MPI_Count"), "number": ("int", "MPI_Count"),
    "displacement": ("int", "MPI_Aint"), "bytes": ("MPI_Aint", "MPI_Count"),
    "aint": ("MPI_Aint", "MPI_Aint"), "offset": ("MPI_Offset", "MPI_Offset"),
    "wide": ("MPI_Count", "MPI_Count"),
}
KINDS = HANDLES | set(INTEGERS) | {"buffer", "string", "state", "address", "status"}
OPTIONS = {"large", "forms", "shortcut", "shortcut_nonblocking", "running", "on", "plain",
           "returns", "mpich", "deprecated", "c_only", "unsupported"}

PARAMETER = re.compile(r"""(?P<modifiers>(?:(?:out|inout|optional|unchecked)\ )*)
    (?P<kind>\w+|"[^"]+") (?:\[(?P<length>[^]]+)\])? (?:\ (?P<name>\w+))?
    (?:\((?P<count>\w+),\ (?P<datatype>\w+)\))?""", re.X)
ROW = re.compile(r"""(?P<name>\w+) (?:\ like\ (?P<model>\w+))?
    (?:\((?P<parameters>(?:"[^"]*"|\([^)]*\)|[^()"])*)\))?
    (?P<options>(?:\ [^=\s]\S*)*) (?:\ =\ (?P<call>.+))?""", re.X)


class TableError(Exception):
    pass


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str  # one of KINDS, or a C type in double quotes
    direction: str = "in"
    is_optional: bool = False
    is_unchecked: bool = False
    length: str | None = None  # of an array, or a string's room
    data: tuple[str, str] | None = None  # the names of a buffer's count and datatype

    @property
    def is_array(self) -> bool:
        return self.length is not None and self.kind != "string"

    @property
    def is_handle(self) -> bool:
        return self.kind in HANDLES and not self.is_array

    @property
    def grows(self) -> bool:
        """Whether a large-count form gives it another type."""
        return self.kind in INTEGERS and len(set(INTEGERS[self.kind])) > 1


@dataclass(frozen=True)
class Function:
    name: str  # as a program calls it, such as MPI_Isend_c
    stem: str  # without its prefix and the _c of a large-count form: Isend
    parameters: tuple[Parameter, ...]
    options: dict[str, str]
    call: str | None
    is_large: bool = False
    form: str = "BLOCKING"  # of a collective


@dataclass(frozen=True)
class Chapter:
    name: str
    includes: list[str]
    functions: list[Function]


@dataclass(frozen=True)
class Constant:
    name: str
    type: str
    value: str


def parse_parameter(text: str) -> Parameter:
    match = PARAMETER.fullmatch(text)
    if not match or not (match["kind"] in KINDS or match["kind"].startswith('"')):
        raise TableError(f"'{text}' is no parameter")
    modifiers = match["modifiers"].split()
    return Parameter(
        name=match["name"] or match["kind"], kind=match["kind"],
        direction=next((word for word in modifiers if word.endswith("out")), "in"),
        is_optional="optional" in modifiers, is_unchecked="unchecked" in modifiers,
        length=match["length"],
        data=(match["count"], match["datatype"]) if match["count"] else None)


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    pieces = re.findall(r'(?:"[^"]*"|\([^)]*\)|[^,])+', text)
    return tuple(parse_parameter(piece.strip()) for piece in pieces)


def parse_row(row: str, earlier: dict[str, Function]) -> Function:
    match = ROW.fullmatch(row)
    if not match or match["name"] in earlier:
        raise TableError("it is no row, or a second one of this name")
    parameters = parse_parameters(match["parameters"] or "")
    options = {name: value for name, _, value in
               (word.partition("=") for word in match["options"].split())}
    if not options.keys() <= OPTIONS:
        raise TableError(f"unknown options {sorted(options.keys() - OPTIONS)}")
    if match["model"]:
        if match["model"] not in earlier:
            raise TableError(f"no earlier row is called {match['model']}")
        model = earlier[match["model"]]
        parameters = model.parameters + parameters
        options = {name: value for name, value in model.options.items()
                   if not name.startswith("shortcut")} | options
    # Extensions have their prefix in the table.
    name = match["name"] if match["name"].startswith("MPI") else "MPI_" + match["name"]
    return Function(name, name.split("_", 1)[1], parameters, options, match["call"])


def other_forms(function: Function) -> Iterator[Function]:
    """The nonblocking and the persistent form of a collective."""
    options = {name: value for name, value in function.options.items() if name != "shortcut"}
    shortcut = {"shortcut": ""} if "shortcut_nonblocking" in options else {}
    stem = "I" + function.stem.lower()
    yield replace(function, name="MPI_" + stem, stem=stem, form="NONBLOCKING",
                  parameters=function.parameters + parse_parameters("out request"),
                  options=options | shortcut)
    stem = function.stem + "_init"
    yield replace(function, name="MPI_" + stem, stem=stem, form="PERSISTENT", options=options,
                  parameters=function.parameters + parse_parameters("optional info, out request"))


def expand(row: Function) -> Iterator[Function]:
    for function in [row, *(other_forms(row) if "forms" in row.options else [])]:
        yield function
        if "large" in function.options:
            yield replace(function, name=function.name + "_c", is_large=True)


def lines_of(path: Path) -> list[str]:
    """Without comments and empty lines, and with indented lines joined to the one before."""
    text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.M)
    return [line for line in re.sub(r"\n +", " ", text).splitlines() if line]


def read_chapter(path: Path, interface: str) -> Chapter:
    includes = []
    rows: dict[str, Function] = {}
    for line in lines_of(path):
        if line.startswith("include "):
            includes.append(line.removeprefix("include "))
            continue
        try:
            rows[re.split(r"\W", line)[0]] = parse_row(line, rows)
        except TableError as error:
            raise SystemExit(f"{path}: {error}: {line}") from error
    return Chapter(path.stem, includes,
                   [function for row in rows.values() for function in expand(row)
                    if interface == "mpich" or "mpich" not in row.options])


def read_chapters(interface: str) -> list[Chapter]:
    """The functions of the interface "mpich" or "standard"."""
    return [read_chapter(path, interface) for path in sorted((HERE / "table").glob("*.txt"))]


def read_constants(interface: str) -> list[Constant]:
    constants = []
    for line in lines_of(HERE / "constants.txt"):
        name, *type_words, mpich, standard = line.split()
        value = mpich if interface == "mpich" else standard
        if value != "-":
            constants.append(Constant(name, " ".join(type_words), value))
    return constants
