"""An empty npm project with the packed TypeScript client installed, in which the scripts beside this file run."""

import shutil
from functools import cache
from pathlib import Path

import pytest

from tests.circuits import DEMO
from tests.conftest import ROOT
from tests.processes import output_of, program

SCRIPTS = Path(__file__).parent
CLIENT = ROOT / "client/typescript"
SNARKJS = ROOT / "benchmarks/circom/node_modules/snarkjs"


@cache
def installed(base):
    """Makes the project below `base`, with the demo's files, their verification key and the scripts' packages."""
    for folder in CLIENT, SCRIPTS, SNARKJS.parent.parent:
        if not (folder / "node_modules").is_dir():
            pytest.skip(f"run `npm ci` in {folder.relative_to(ROOT)}")

    # Test processes would overwrite each other's dist/ in the client's own folder.
    sources = shutil.copytree(CLIENT, base / "sources", ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    (sources / "node_modules").symlink_to(CLIENT / "node_modules")
    output_of("env", "-C", sources, program("npm"), "pack")

    project = shutil.copytree(DEMO, base / "project")
    (project / "package.json").write_text('{"private": true, "type": "module"}')
    output_of("npm", "install", "--prefix", project, "--offline", "--no-audit", *sources.glob("*.tgz"))

    for script in SCRIPTS.glob("*.*[jt]s"):
        shutil.copy(script, project)
    for package in SNARKJS, *(SCRIPTS / "node_modules" / name for name in ("solc", "playwright-core", "@ethereumjs")):
        (project / "node_modules" / package.name).symlink_to(package)
    snarkjs(project, "zkey", "export", "verificationkey", "factors.zkey", "verification_key.json")
    return project


def node(project, *arguments, **env):
    return output_of("env", "-C", project, "node", *arguments, env=env)


def snarkjs(project, *arguments):
    return node(project, SNARKJS / "build/cli.cjs", *arguments)
