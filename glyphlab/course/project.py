"""The pyproject.toml that installs an exported copy of the package."""

import json
import re
from collections import defaultdict
from importlib import metadata

_PROJECT = """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "glyphlab"
version = "{Version}"
requires-python = "{Requires-Python}"
scripts.glyphlab = "glyphlab.cli:main"
"""


def project_file(exact: bool) -> str:
    """With `exact`, no library may be newer than the one installed here, so that marks match."""
    groups = defaultdict(list)
    for line in metadata.requires("glyphlab") or []:
        requirement, *extra = re.split("(?:;| and) extra == ", line)
        groups[".".join(["optional-dependencies", *extra]) if extra else "dependencies"].append(requirement)
    if exact:
        names = [re.split(r"[^\w.-]", line)[0] for line in groups["dependencies"]]
        groups["dependencies"] += [f"{name}<={metadata.version(name)}" for name in names]
    lists = [f"{key} = {json.dumps(group, indent=4)}\n" for key, group in groups.items()]
    return "".join([_PROJECT.format_map(metadata.metadata("glyphlab")), *lists])
