"""Print pip constraints that pin each package to the lower bound that pyproject.toml declares."""

import sys
from itertools import chain
from pathlib import Path

from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

path = Path(__file__).parent.parent / "pyproject.toml"
project = tomllib.loads(path.read_text(encoding="utf-8"))["project"]
declared = chain(project["dependencies"], *project["optional-dependencies"].values())
pins = {
    f"{requirement.name}=={limit.version}"
    for requirement in map(Requirement, declared)
    for limit in requirement.specifier
    if limit.operator == ">="
}
print("\n".join(sorted(pins)))
