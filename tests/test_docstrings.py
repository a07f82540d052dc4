"""Every public function, class and method explains itself where it is defined."""

import importlib
import inspect
import pkgutil
import re

import pytest

import sklearn_stability

PACKAGE = sklearn_stability.__name__
# A pointer to another docstring, given in place of an explanation.
POINTER = re.compile(r"\bAs\s+(in|for)\b|\b[Aa]s\s+(in|for)\s+(:\w+:)?`")


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith(PACKAGE)


def public_modules():
    yield sklearn_stability
    for found in pkgutil.walk_packages(sklearn_stability.__path__, f"{PACKAGE}."):
        if "._" not in found.name:
            yield importlib.import_module(found.name)


def public_names(module):
    if module in (sklearn_stability.losses, sklearn_stability.exceptions):
        return [
            name
            for name, thing in vars(module).items()
            if name[0] != "_" and getattr(thing, "__module__", "") == module.__name__
        ]
    return getattr(module, "__all__", ())


def exported():
    """The public functions and classes, each under the first name that it is found by."""
    names = {}
    for module in public_modules():
        for name in public_names(module):
            thing = getattr(module, name)
            if callable(thing) and is_ours(thing):
                names.setdefault(thing, f"{module.__name__}.{name}".removeprefix(f"{PACKAGE}."))
    return {name: thing for thing, name in names.items()}


def function_of(member):
    for holder in ("__func__", "fget", "func", "fn"):
        member = getattr(member, holder, member)
    return member if inspect.isfunction(member) and is_ours(member) else None


def methods(classes):
    """The public methods and properties, each as the definition whose docstring a user sees."""
    found = {}
    for cls in classes:
        attributes = explained(cls.__doc__)
        for name in dir(cls):
            definitions = [function_of(vars(base).get(name)) for base in cls.__mro__]
            ours = [function for function in definitions if function]
            if ours and not name.startswith("_"):
                shown = next((function for function in ours if function.__doc__), ours[0])
                if shown.__doc__ or name not in attributes:
                    found[shown.__qualname__] = shown
    return found


def section(doc, title):
    doc = inspect.cleandoc(doc or "")
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^[^\n]+\n---+$|\Z)", doc, re.M | re.S)
    return found[1] if found else ""


def explained(doc):
    """The names that have an entry with a description below it."""
    # The fields of a result are its constructor's parameters, and are listed as attributes.
    entries = section(doc, "Parameters") + section(doc, "Attributes")
    heads = re.findall(r"^([\w*][\w*, ]*?)(?: :.*)?\n {4}\S", entries, re.M)
    return {name.strip(" *") for head in heads for name in head.split(",")}


EXPORTED = exported()
EVERYTHING = EXPORTED | methods(filter(inspect.isclass, EXPORTED.values()))


def unexplained(thing):
    if inspect.isclass(thing) and not is_ours(thing.__init__):
        return []
    known = explained(thing.__doc__) | {"self", "cls"}
    return [n for n in inspect.signature(thing).parameters if n not in known and n[0] != "_"]


def faults(thing):
    doc = thing.__doc__ or ""
    found = [f"{name} is not explained" for name in unexplained(thing)]
    if not doc:
        found.append("there is no docstring")
    if POINTER.search(doc):
        found.append("it points elsewhere for an explanation")
    return found


@pytest.mark.parametrize("name", EVERYTHING)
def test_each_parameter_is_explained_in_place(name):
    assert not faults(EVERYTHING[name])


@pytest.mark.parametrize("name", EXPORTED)
def test_see_also_names_things_that_exist(name):
    entries = section(EXPORTED[name].__doc__, "See Also")
    targets = re.findall(r"^([\w.]+) :", entries, re.M)
    assert targets
    by_last_name = {key.rpartition(".")[2]: thing for key, thing in EXPORTED.items()}
    for target in targets:
        owner, _, last = target.rpartition(".")
        if owner.rpartition(".")[2] in by_last_name:
            assert hasattr(by_last_name[owner.rpartition(".")[2]], last)
        elif owner:
            assert pkgutil.resolve_name(target)
        else:
            assert last in by_last_name


def test_the_walk_reaches_functions_classes_and_inherited_methods():
    assert {"certify", "TrackRecord.gain", "Mixing.windowed"} <= set(EVERYTHING)
    assert "bounds.published.mr_lemma_1" in EVERYTHING


def test_a_poor_docstring_is_caught():
    def poor(explained, bare, missing):
        """Do something.

        Parameters
        ----------
        explained : int
            As in `certify`.
        bare : int
        """

    assert faults(poor) == [
        "bare is not explained",
        "missing is not explained",
        "it points elsewhere for an explanation",
    ]
