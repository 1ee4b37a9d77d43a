"""Runs cases on a layout of hosts, from inside its testbed, and judges them."""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .suites import Case

PASSED = "passed"
TIMED_OUT = "timed out"


@dataclass(frozen=True)
class Layout:
    name: str
    testbed: str
    hosts: str  # ranks are dealt to them in turn
    launcher: str = "yuba run"
    cables: str | None = None  # the subnet of those to discover and route over


STOCK = Layout("stock", "--hosts 1", "h0", launcher="mpirun")
LAYOUTS = [
    STOCK,
    Layout("host", "--hosts 1", "h0"),
    Layout("switch", "--hosts 2", "h0,h1"),
    # Ranks 0 and 1 are opposite each other, so even a job of two goes through relays.
    Layout("ring", "--torus 4", "h0,h2,h1,h3", cables="10.201.0.0/16"),
]


def launcher_for(layout: Layout, scratch: Path) -> list[str]:
    words = layout.launcher.split()
    if layout.cables:
        fabric = str(scratch / "fabric.toml")
        subprocess.run(["yuba", "discover", "--host", layout.hosts, "-o", fabric], check=True, timeout=300,
                       env=os.environ | {"YUBA_INTERFACES": layout.cables}, stdout=subprocess.DEVNULL)
        words += ["--fabric", fabric]
    # Open MPI yields its core only when told to, or when it knows that it has too few.
    return [*words, "--host", layout.hosts, "--map-by", "node:oversubscribe", "--bind-to", "none",
            "--mca", "mpi_yield_when_idle", "1", "-x", "YUBA_VERBOSE=on", "-x", "OMP_NUM_THREADS=1"]


def judge(case: Case, layout: Layout, status: int, folder: Path) -> str:
    def lines_match(pattern: str, name: str) -> bool:
        path = folder / name
        return path.exists() and re.search(pattern, path.read_text(errors="replace"), re.MULTILINE) is not None

    if status == 124:
        return TIMED_OUT
    if (status != 0) != case.aborts:
        return f"exit status {status}"
    if not lines_match(case.expected, case.result_file) or lines_match(case.forbidden, case.result_file):
        return "wrong result"
    # Yuba prints its counters in MPI_Finalize.
    prints_counters = layout != STOCK and case.opens_endpoint and not case.aborts
    if prints_counters and not lines_match(r"yuba \[.*_messages=", "stderr"):
        return "did not use Yuba"
    return PASSED


def run_case(case: Case, layout: Layout, launcher: list[str], folder: Path, seconds: int) -> str:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, text in case.inputs.items():
        (folder / name).write_text(text)
    command = [*launcher, "-n", str(case.ranks), *case.command]
    (folder / "command").write_text(shlex.join(command) + "\n")
    with open(folder / "stdout", "w") as output, open(folder / "stderr", "w") as errors:
        status = subprocess.run(["timeout", "--kill-after=10", str(seconds), *command], cwd=folder,
                                stdin=subprocess.DEVNULL, stdout=output, stderr=errors).returncode
    verdict = judge(case, layout, status, folder)
    (folder / "verdict").write_text(verdict)
    return verdict


def stored_verdict(folder: Path) -> str | None:
    path = folder / "verdict"
    return path.read_text() if path.exists() else None
