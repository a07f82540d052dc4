"""Write the public names and their parameters into a folder of `write`.

Run it like `write`: python -m tests.stored.write_interface v2
"""

import importlib
import inspect
import json
import pkgutil
import sys
from pathlib import Path

import sklearn_stability


def parameters(item):
    """Return each parameter as its name, with "*" if keyword-only and "=" if it has a default."""
    if not callable(item) or (inspect.isclass(item) and issubclass(item, Exception | dict)):
        return []
    return [
        "*" * (p.kind == p.KEYWORD_ONLY) + p.name + "=" * (p.default is not p.empty)
        for p in inspect.signature(item).parameters.values()
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]


def is_ours(item):
    return str(getattr(item, "__module__", "")).startswith("sklearn_stability")


def interface():
    inner = pkgutil.walk_packages(sklearn_stability.__path__, "sklearn_stability.")
    found, seen = {}, set()
    for path in ["sklearn_stability", *(item.name for item in inner if "._" not in item.name)]:
        module = importlib.import_module(path)
        own = [name for name, item in vars(module).items() if is_ours(item) and name[0] != "_"]
        own = [name for name in own if getattr(module, name).__module__ == path]
        for name in getattr(module, "__all__", own):
            item = getattr(module, name)
            found[f"{path}:{name}"] = parameters(item)
            if inspect.isclass(item) and item not in seen:
                seen.add(item)
                for member, value in inspect.getmembers(item):
                    # scikit-learn makes the set_…_request methods.
                    is_public = member[0] != "_" and not member.endswith("_request")
                    if is_public and is_ours(getattr(value, "fget", value)):
                        found[f"{path}:{name}.{member}"] = parameters(value)
    return found


if __name__ == "__main__":
    listing = {name: " ".join(found) for name, found in interface().items()}
    # Never overwrite what an earlier release wrote.
    with (Path(__file__).parent / sys.argv[1] / "interface.json").open("x") as file:
        json.dump(listing, file, indent=0)
