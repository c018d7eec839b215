"""setup.py requires what the source imports, and nothing else."""

import ast
import re
import runpy
import sys
from unittest import mock

import pytest

PACKAGE_OF_MODULE = {
    "absl": "absl_py",
    "dateutil": "python_dateutil",
    "sklearn": "scikit_learn",
    "Stemmer": "pystemmer",
}
FOR_TFDS = {"importlib_resources"}


def packages(statements):
    modules = set()
    for node in statements:
        if isinstance(node, ast.Import):
            modules.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            modules.add(node.module.partition(".")[0])
    modules -= {"hilbert_tf", *sys.stdlib_module_names}
    return {PACKAGE_OF_MODULE.get(module, module) for module in modules}


@pytest.fixture(scope="module")
def required(checkout):
    with mock.patch("setuptools.setup") as setup:
        runpy.run_path(str(checkout / "setup.py"))
    lines = setup.call_args.kwargs["install_requires"]
    return {re.match(r"[\w-]+", line)[0].replace("-", "_").lower() for line in lines}


@pytest.fixture(scope="module")
def sources(checkout):
    files = [*checkout.glob("hilbert_tf/**/*.py"), *checkout.glob("pipelines/*.py")]
    return {file: ast.parse(file.read_bytes()) for file in files}


def test_a_module_imports_with_the_required_packages_alone(required, sources):
    """An extra is imported inside the function that needs it. JAX's adapter is only for JAX."""
    lacking = {file: packages(tree.body) - required for file, tree in sources.items()}
    assert {file.name: names for file, names in lacking.items() if names} == {"on_jax.py": {"jax"}}


def test_every_required_package_is_imported(required, sources):
    imported = packages(node for tree in sources.values() for node in ast.walk(tree))
    assert required - imported == FOR_TFDS
