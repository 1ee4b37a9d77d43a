"""Other people's test suites: where each comes from, how it is built, its jobs, and what a pass looks like."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

MOST_RANKS = 5  # a list that asks for more gets this odd number, which also fills the hosts unevenly


@dataclass(frozen=True)
class Case:
    """One MPI job, run in an empty folder of its own."""

    name: str
    ranks: int
    command: list[str]
    # Regular expressions over the lines of the result.
    expected: str
    forbidden: str = r"(?!)"
    result_file: str = "stdout"
    inputs: dict[str, str] = field(default_factory=dict)
    aborts: bool = False
    opens_endpoint: bool = True


@dataclass(frozen=True)
class Suite:
    name: str
    # Takes the unpacked source package, if the suite has one.
    cases: Callable[[Path], Iterator[Case]]
    source_package: str | None = None
    build: str = ""  # shell commands, run there once


MPICH_BUILD = """
    cd test/mpi
    ./configure CC=mpicc MPICC=mpicc MPIEXEC=mpirun CFLAGS=-O0 --enable-strictmpi --disable-fortran --disable-cxx \
        --disable-spawn --disable-perftest --disable-checkerrors --disable-dependency-tracking --disable-shared
    flags='CFLAGS=-O0 -DOMPI_OMIT_MPI1_COMPAT_DECLS=0'
    make -j"$(nproc)" -C dtpools "$flags"
    # Some programs use calls that this Open MPI lacks.
    for part in util pt2pt coll comm datatype topo rma; do make -k -j"$(nproc)" -C $part "$flags" || true; done
"""


def mpich_entries(testlist: Path) -> Iterator[tuple[str, int, list[str]]]:
    """The program, ranks and arguments of each line, less those that need MPICH's settings, gigabytes or luck."""
    for line in testlist.read_text().splitlines() if testlist.exists() else []:
        entry = re.match(r"(\w+) (\d+)", line)
        if entry and not re.search(r" (xfail|mem|env|strict)=", line):
            yield entry[1], min(int(entry[2]), MOST_RANKS), re.findall(r" arg=(\S+)", line)


def mpich_part(part: str) -> Suite:
    def is_sampled(arguments: list[str]) -> bool:
        """The sweeps over derived types take hours. Keeps one size, and for messages one more past the eager limit."""
        counts = {word.partition("=")[2] for word in arguments if re.match(r"-(count|sendcnt|recvcnt)=", word)}
        return counts == {"512"} or (counts == {"65530"} and part == "pt2pt")

    def cases(source: Path) -> Iterator[Case]:
        folder = source / "test/mpi" / part
        plain = [(entry[0], entry) for entry in mpich_entries(folder / "testlist")]
        sweeps = [(f"{entry[0]}-{entry[2][1].partition('=')[2]}", entry)
                  for entry in mpich_entries(folder / "testlist.dtp") if is_sampled(entry[2])]
        seen = set()
        for name, (program, ranks, arguments) in plain + sweeps[::-1]:
            if name not in seen and (folder / program).exists():
                seen.add(name)
                yield Case(name, ranks, [str(folder / program), *arguments], expected=r"^ *No [Ee]rrors")

    return Suite(part, cases, "mpich", MPICH_BUILD)


def mpi4py_cases(source: Path) -> Iterator[Case]:
    parts = {"messages": "test_p2p", "collectives": "test_cco", "windows": "test_rma|test_win",
             "files": "test_io|test_file", "processes": "test_spawn|test_dynproc", "topologies": "test_comm_topo"}
    choices = {name: ["--include", pattern] for name, pattern in parts.items()}
    choices["others"] = ["--exclude", "|".join(parts.values())]
    # After a failure on some ranks, the others would wait for them.
    choices["topologies"].append("--failfast")
    runner = next(path for path in (source / "test/runtests.py", source / "test/main.py") if path.exists())
    for name, choice in choices.items():
        yield Case(name, 3, ["/usr/bin/python3", "-B", str(runner), "--no-builddir", *choice],
                   expected=r"Ran [1-9]\d* tests", forbidden="FAILED", result_file="stderr")


def hpcc_cases(_: Path) -> Iterator[Case]:
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    yield Case("hpcc", 4, ["hpcc"], expected=r"^Success=1", forbidden=r"FAILED|RandomAccess\w*_Errors=[^0]",
               result_file="hpccoutf.txt", inputs={"hpccinf.txt": example})


def scalapack_program(name: str) -> list[str]:
    return [str(next(Path("/usr/lib").glob(f"*/scalapack/openmpi-tests/{name}")))]


def scalapack_inputs(folder: str) -> dict[str, str]:
    return {path.name: path.read_text() for path in Path("/usr/share/scalapack", folder).glob("*.dat")}


def blacs_cases(_: Path) -> Iterator[Case]:
    for name in "xCbtest", "xFbtest":
        yield Case(name, 4, scalapack_program(name), expected=r"final auxiliary test is for BLACS_ABORT",
                   forbidden=r"(?<! 0) FAILED", inputs=scalapack_inputs("BLACS"), aborts=True)


def scalapack_cases(_: Path) -> Iterator[Case]:
    inputs = scalapack_inputs("")
    # The last line asks for a condition estimate, in which the ranks part ways and hang under any MPI.
    inputs["LLT.dat"] = re.sub(r"\nT(.*\n*)\Z", r"\nF\1", inputs["LLT.dat"])
    for name in "xdlu", "xdqr", "xdinv", "xdllt":
        yield Case(name, 4, scalapack_program(name), expected=r"[1-9]\d* tests completed and passed",
                   forbidden=r"[1-9]\d* tests completed and failed", inputs=inputs)


HDF5_BUILD = """
    sed 's/@srcdir@/./' test/H5srcdir_str.h.in >H5srcdir_str.h
    compile() { h5pcc.openmpi -w -I. -Isrc -Itest test/h5test.c test/testframe.c "$@"; }
    compile testpar/t_mpi.c -o t_mpi
    compile testpar/{testphdf5,t_dset,t_file,t_file_image,t_mdset,t_ph5basic,t_coll_chunk}.c \
        testpar/{t_span_tree,t_chunk_alloc,t_filter_read,t_prop,t_coll_md_read}.c -o testphdf5
"""


def hdf5_cases(source: Path) -> Iterator[Case]:
    # The test of atomicity fails now and then on Open MPI alone.
    for name, *arguments in ["t_mpi"], ["testphdf5", "-x", "atomicity"]:
        yield Case(name, 4, [str(source / name), *arguments], expected="tests finished with no errors")


FFTW_BUILD = """
    ./configure --enable-mpi --disable-fortran --disable-doc --disable-dependency-tracking CFLAGS=-O0
    make -j"$(nproc)" -C libbench2
    mpicc -O1 -I. -Itests -Ilibbench2 -Iapi -Impi mpi/mpi-bench.c tests/fftw-bench.c tests/hook.c \
        libbench2/libbench2.a -l:libfftw3_mpi.a -l:libfftw3.a -lm -o mpi-bench
"""


def fftw_cases(source: Path) -> Iterator[Case]:
    # In or out of place; complex or real; forward or backward; and the sizes. A bracket transposes input or output.
    problems = {"complex": ["icf4096", "ocb1800", "icf60x44", "ocb13x9x20", "ocf]32x35", "icb[18x7x5", "ocf12x10v3"],
                "real": ["irf50x36", "orb21x16", "orf11x12x13", "irb6x5x4x8", "ok24e10x15o01", "ik9hx14e00x4b"]}
    for name, sizes in problems.items():
        checks = [word for size in sizes for word in ("--verify", size)]
        yield Case(name, 3, [str(source / "mpi-bench"), "--verbose=1", *checks],
                   expected=rf"^{re.escape(sizes[-1])} ", forbidden="FAILED")


def lammps_cases(_: Path) -> Iterator[Case]:
    # Step, temperature, energies and pressure at the end, as one rank alone computes them.
    last_step = r"^ *250 +1\.6645597 +-4\.7774327 +0 +-2\.2812174 +5\.7526089"
    yield Case("melt", 4, ["lmp", "-in", "/usr/share/lammps/examples/melt/in.melt"], expected=last_step)


FABTESTS_BUILD = """
    cd fabtests
    ./autogen.sh
    ./configure --prefix="$PWD/installed" --disable-dependency-tracking CFLAGS=-O0
    make -j"$(nproc)" install
"""
# The tests of every capability that the provider advertises. A small window spares each process a gigabyte.
FABTESTS_ALONE = ["getinfo_test -s 127.0.0.1", "dom_test -n 2", "eq_test", "cq_test", "mr_test", "cntr_test"]
FABTESTS_IN_PAIRS = [
    "rdm", "rdm -U", "av_xfer -e rdm", "cq_data -e rdm", "rdm_rma_event", "rdm_tagged_peek", "multi_mr -e rdm -V",
    "multi_ep -e rdm -v", "recv_cancel -e rdm -V", "unexpected_msg -e rdm -I 10", "bw -e rdm -v -T 1",
    "rdm_multi_client -C 3 -I 5", "multi_recv -e rdm -I 5 -v", "rdm_atomic -I 5 -o all -S 64",
    "rdm_atomic -I 5 -o all -S 64 -U",
    *(f"{test} -I 5 -W 4" for test in [
        "rma_bw -e rdm -o write", "rma_bw -e rdm -o write -U", "rma_bw -e rdm -o read", "rma_bw -e rdm -o writedata",
        "rdm_cntr_pingpong", "rdm_pingpong -v", "rdm_pingpong -v -c sread", "rdm_tagged_pingpong -v -U",
        "rdm_tagged_bw -v"])]


def fabtests_cases(source: Path) -> Iterator[Case]:
    for line in FABTESTS_ALONE + FABTESTS_IN_PAIRS:
        program, *arguments = line.split()
        ranks = 1 if line in FABTESTS_ALONE else 2
        command = [str(Path(__file__).with_name("fabtest")), str(source / "fabtests/installed/bin" / f"fi_{program}")]
        yield Case(line.replace(" ", ""), ranks, command + arguments, expected="rank 0 passed", forbidden="FAIL",
                   opens_endpoint=ranks == 2)


SUITES = [
    *map(mpich_part, ["pt2pt", "coll", "comm", "datatype", "topo", "rma"]),
    Suite("mpi4py", mpi4py_cases, "mpi4py"),
    Suite("hpcc", hpcc_cases),
    Suite("blacs", blacs_cases),
    Suite("scalapack", scalapack_cases),
    Suite("hdf5", hdf5_cases, "hdf5", HDF5_BUILD),
    Suite("fftw", fftw_cases, "fftw3", FFTW_BUILD),
    Suite("lammps", lammps_cases),
    Suite("fabtests", fabtests_cases, "libfabric", FABTESTS_BUILD),
]
