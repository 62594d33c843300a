"""The installed stubs, the docstrings and the manual agree with the extension."""

import ast
import doctest
import importlib.metadata
from pathlib import Path

import pytest

import lanewise as lw

PACKAGE = Path(lw.__file__).parent
STUB = ast.parse((PACKAGE / "_core.pyi").read_text())
# Functions that share a signature share its stub, as in `maximum = minimum`.
ALIASES = {
    node.targets[0].id: node.value.id
    for node in STUB.body
    if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name)
}
FUNCTIONS = [name for name in lw.__all__ if name.islower()]


def definitions(scope, kind=ast.FunctionDef | ast.ClassDef):
    return [node for node in scope.body if isinstance(node, kind)]


CLASSES = [node for node in definitions(STUB, ast.ClassDef) if not node.bases]


def public(names):
    return {name for name in names if not name.startswith("_")}


def defaults_of(function):
    """Each parameter's default as source text, or None, in order."""
    args = function.args
    defaults = [None] * (len(args.args) - len(args.defaults)) + args.defaults + args.kw_defaults
    pairs = zip(args.args + args.kwonlyargs, defaults, strict=True)
    return {arg.arg: default and ast.unparse(default) for arg, default in pairs}


def check_stub(function, name, scope):
    """Between them the overloads give each real default, and none accepts a call that fails."""
    (real,) = ast.parse(f"def {function.__doc__.splitlines()[0]}: ...").body
    overloads = [node for node in definitions(scope) if node.name == name]
    expected = defaults_of(real)
    stated = [defaults_of(node) for node in overloads]
    assert all(list(defaults) == list(expected) for defaults in stated)
    assert max(len(node.args.args) for node in overloads) == len(real.args.args)
    for parameter, default in expected.items():
        assert {defaults[parameter] for defaults in stated} | {None} == {default, None}


def test_the_package_and_the_stub_have_every_name():
    names = public(dir(lw._core))
    assert set(lw.__all__) == public(dir(lw)) - {"torch"} == names
    assert public(node.name for node in definitions(STUB)) | set(ALIASES) == names
    assert (PACKAGE / "py.typed").exists()
    assert lw.__version__ == importlib.metadata.version("lanewise")


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_its_stub_and_a_docstring(name):
    function = getattr(lw, name)
    check_stub(function, ALIASES.get(name, name), STUB)
    assert function.__doc__.partition("\n\n")[2].strip()


@pytest.mark.parametrize("stub", CLASSES, ids=lambda stub: stub.name)
def test_a_class_has_its_stub(stub):
    real = getattr(lw, stub.name)
    members = {node.name for node in definitions(stub)}
    assert members <= set(vars(real))
    assert public(members) == public(vars(real))
    check_stub(real.__init__, "__init__", stub)


@pytest.mark.parametrize(
    ("alias", "call"),
    [
        ("_Compare", lambda x: lw.compare(x, "?", x)),
        ("_Combine", lambda x: lw.combine(x, "?", x)),
        ("_Nan", lambda x: lw.minimum([x], "?")),
        ("_Mode", lambda x: lw.sequence_mask(x, "?")),
        ("_BitOrder", lambda x: lw.Bits(b"", 0, 0, "?")),
        ("_Reduction", lambda x: lw.mse(x, x, reduction="?")),
    ],
)
def test_the_stub_lists_each_choice(alias, call):
    (node,) = (node for node in definitions(STUB, ast.AnnAssign) if node.target.id == alias)
    with pytest.raises(ValueError, match="needs one of") as refusal:
        call(lw.unpack([True]))
    choices = str(refusal.value).partition("needs one of ")[2]
    assert ast.literal_eval(node.value.slice) == ast.literal_eval(choices)


@pytest.mark.parametrize("page", ["python.md", "losses.md", "tables.md"])
def test_the_manuals_examples(page):
    manual = (Path(__file__).parents[2] / "docs" / page).read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(manual, {}, page, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted > 0
    assert failed == 0
