"""What a release listed is still there, and all that is public is in some release's folder.

A released folder never changes, so what is new goes into a folder for the next version. Its Python
programs need that version at the end of their names, since pytest refuses two modules of one name.
"""

import ast
import json
import re
import subprocess
from pathlib import Path

import pytest

import edgeloam

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILD = Path(edgeloam.__file__).parents[2]
RELEASES = sorted(HERE.glob("[0-9]*"))
PACKAGE = Path(edgeloam.__file__).parent  # with the part that the build generates


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def listed(file):
    """Each line is "HEAD: ITEM; ITEM", and promises its head and each item."""
    entries = set()
    for line in file.read_text().splitlines() if file.exists() else []:
        if line and not line.startswith("#"):
            head, _, items = line.partition(":")
            entries |= {head, *(f"{head}: {item.strip()}" for item in items.split(";") if item)}
    return entries


def entries_of(heads):
    return {*heads, *(f"{head}: {item}" for head, items in heads.items() for item in items)}


def flags():
    program = BUILD / "bin/edgeloam"
    if not program.exists():
        pytest.skip("this build has no command")
    helps = {"edgeloam": run(program, "--help")}
    for command in re.findall(
        r"__fish_use_subcommand -a (\S+)", run(program, "completion", "fish")
    ):
        helps[f"edgeloam {command}"] = run(program, command, "--help")
    # A flag counts only where it is defined, and not where another's text mentions it.
    return {
        command: [
            flag
            for names in re.findall(r"^ {2,12}(-\S+(?: +--\S+)*)", text, re.MULTILINE)
            for flag in re.findall(r"--?\w[\w-]*", names)
        ]
        for command, text in helps.items()
    }


def type_of(holder, prefix=""):
    """Thrift's JSON has a type's kind under one key, and any details under another."""
    kind = holder[f"{prefix}TypeId" if prefix else "typeId"]
    details = holder.get(f"{prefix}Type" if prefix else "type", {})
    if kind == "map":
        return f"map<{type_of(details, 'key')},{type_of(details, 'value')}>"
    if kind in ("list", "set"):
        return f"{kind}<{type_of(details, 'elem')}>"
    # Only newer compilers name an enum, which travels as an integer.
    return "i32" if "enum" in (kind, details.get("typeId")) else details.get("class", kind)


def field_of(field):
    rule = {"req_out": ""}.get(field["required"], field["required"] + " ")
    default = f" = {json.dumps(field['default'])}" if "default" in field else ""
    return f"{field['key']} {rule}{type_of(field)} {field['name']}{default}"


def rpcs(scratch):
    # The JSON loses typedefs, but they say how an array's bytes are read, so each becomes a struct.
    text = (ROOT / "engine/service/edgeloam.thrift").read_text()
    idl = scratch / "edgeloam.thrift"
    idl.write_text(re.sub(r"^typedef binary (\w+)", r"struct \1 {}", text, flags=re.MULTILINE))
    run("thrift", "--gen", "json", "-out", scratch, idl)
    parsed = json.loads(idl.with_suffix(".json").read_text())
    arrays = re.findall(r"^typedef binary (\w+)", text, re.MULTILINE)
    heads = {"typedef binary": arrays}
    for enum in parsed["enums"]:
        heads[f"enum {enum['name']}"] = [f"{one['value']} {one['name']}" for one in enum["members"]]
    for struct in parsed["structs"]:
        if struct["name"] not in arrays:
            kind = "exception" if struct["isException"] else "struct"
            heads[f"{kind} {struct['name']}"] = [field_of(field) for field in struct["fields"]]
    for service in parsed["services"]:
        for call in service["functions"]:
            heads[f"rpc {service['name']}.{call['name']}"] = [
                *(f"takes {field_of(field)}" for field in call["arguments"]),
                f"returns {type_of(call, 'return')}",
                *(f"throws {field_of(field)}" for field in call["exceptions"]),
            ]
    return heads


@pytest.fixture(scope="module", params=["flags.txt", "rpc.txt"])
def offered(request, tmp_path_factory):
    heads = flags() if request.param == "flags.txt" else rpcs(tmp_path_factory.mktemp("idl"))
    return request.param, entries_of(heads)


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_what_a_release_listed_is_still_there(offered, release):
    file, entries = offered
    assert sorted(listed(release / file) - entries) == []


def test_each_flag_and_rpc_is_listed(offered):
    file, entries = offered
    assert sorted(entries.difference(*(listed(release / file) for release in RELEASES))) == []


def symbols(file, which):
    lines = run("nm", "-DC", which, file).splitlines()
    return {found[1] for line in lines if (found := re.search(r" [TWU] (edgeloam::.*)", line))}


def test_each_exported_function_is_called():
    called = set()
    for release in RELEASES:
        if (release / "program.cc").exists():
            called |= symbols(BUILD / f"bin/edgeloam_program_{release.name}", "--undefined-only")
    exported = symbols(BUILD / "lib/libedgeloam.so", "--defined-only")
    private_constructor = re.compile(r"edgeloam::(\w+)::\1\(.*edgeloam::detail::")
    assert called
    assert sorted(name for name in exported - called if not private_constructor.match(name)) == []


def uses(program):
    """Attributes and keywords, and the keywords by the name of what was called with them."""
    found = set()
    for file in HERE.glob(f"*/{program}"):
        tree = ast.parse(file.read_text())
        shared = {
            node.targets[0].id: node.value.keywords
            for node in ast.walk(tree)
            if isinstance(node, ast.Assign)
            and isinstance(node.targets[0], ast.Name)
            and isinstance(node.value, ast.Call)
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute):
                found.add(node.attr)
            elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
                for given in node.keywords:
                    spread = [given] if given.arg else shared.get(ast.unparse(given.value), [])
                    found |= {f"{node.func.attr}({one.arg}=)" for one in spread}
    return found


def public_names(folder):
    """Each with how a program uses it. It reads the source, since `pyg` would load PyTorch."""
    nodes = [node for file in folder.glob("*.py") for node in ast.parse(file.read_text()).body]
    defined = {
        node.name: node for node in nodes if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    (exported,) = (
        ast.literal_eval(node.value)
        for node in nodes
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
    )

    def bases(node):
        return [ast.unparse(base).partition("[")[0].rpartition(".")[2] for base in node.bases]

    def members(node):
        own = [defined[base] for base in bases(node) if base in defined and base not in exported]
        return [*node.body, *(member for base in own for member in members(base))]

    def is_options(node):
        return any(
            base == "TypedDict" or (base in defined and is_options(defined[base]))
            for base in bases(node)
        )

    def is_setter(function):
        return any(ast.unparse(one).endswith(".setter") for one in function.decorator_list)

    def keywords(name, function):
        names = [one.arg for one in function.args.args + function.args.kwonlyargs]
        shared = re.search(r"Unpack\[(\w+)", ast.unparse(function.args))
        if shared and shared[1] in defined and shared[1] not in exported:
            names += [
                one.target.id
                for one in members(defined[shared[1]])
                if isinstance(one, ast.AnnAssign)
            ]
        return [f"{name}({one}=)" for one in names if one not in ("self", "cls")]

    for name in exported:
        yield name, name
        node = defined.get(name)
        if isinstance(node, ast.FunctionDef):
            yield from ((name, use) for use in keywords(name, node))
        for member in members(node) if isinstance(node, ast.ClassDef) else []:
            found = []
            if isinstance(member, ast.AnnAssign):
                found = [f"{name}({member.target.id}=)" if is_options(node) else member.target.id]
            elif isinstance(member, ast.Assign):
                found = [ast.unparse(member.targets[0])]
            elif isinstance(member, ast.FunctionDef) and member.name == "__init__":
                is_private = member not in node.body or "_native." in ast.unparse(member.args)
                found = [] if is_private else keywords(name, member)
                found += re.findall(
                    r"^ *self\.(\w+)(?:: .*)? = ", ast.unparse(member), re.MULTILINE
                )
            elif isinstance(member, ast.FunctionDef) and not is_setter(member):
                found = [member.name, *keywords(member.name, member)]
            yield from ((name, use) for use in found if not use.startswith("_"))


@pytest.mark.parametrize(
    ("folder", "program"),
    [(PACKAGE, "test_program*.py"), (PACKAGE / "pyg", "test_pyg_program*.py")],
    ids=["edgeloam", "pyg"],
)
def test_each_python_name_is_used(folder, program):
    names, used = set(public_names(folder)), uses(program)
    assert names
    assert sorted(f"{owner}: {use}" for owner, use in names if use not in used) == []
