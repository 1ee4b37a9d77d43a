"""Gets Debian's source packages into the cache and builds them, leaving the system's package lists alone."""

import fcntl
import shutil
import subprocess
from pathlib import Path

from .suites import Suite

FETCH = """
    mkdir -p apt/lists/partial apt/cache/archives/partial
    apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' 'Created-By: Packages' 'Component: main' |
        sort -u | sed 's/.*/deb-src & main/' >apt/sources.list
    options=(-o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" source --download-only "$1"
    dpkg-source --extract ./*.dsc source
    rm -r apt
    cd source
"""


class BuildError(Exception):
    pass


def prepare(suite: Suite, cache: Path) -> Path:
    """Returns the folder of the suite's built sources."""
    if suite.source_package is None:
        return cache
    folder = cache / "sources" / suite.source_package
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built").exists():
            build(suite.source_package, suite.build, folder)
    return folder / "source"


def build(package: str, commands: str, folder: Path) -> None:
    print(f"== Getting and building {package} in {folder}", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    with open(folder / "log", "w") as log:
        script = ["bash", "-eo", "pipefail", "-c", FETCH + commands, "bash", package]
        if subprocess.run(script, cwd=folder, stdout=log, stderr=log).returncode != 0:
            raise BuildError(f"cannot get or build {package}; see {log.name}")
    (folder / "built").touch()
