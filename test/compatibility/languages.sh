#!/bin/bash
# A Fortran program and an mpi4py program run unchanged, on two hosts.
# shellcheck source=test/mpi/common.sh
source "$(dirname "$0")/../mpi/common.sh"
needs gfortran /usr/bin/python3
/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
on_testbed --hosts 2

here=$(realpath "$(dirname "$0")")
"$(dirname "$MPIRUN")/mpifort" -J "$scratch" -o "$scratch/program" "$here/program.f90"

# expect_right LANGUAGE COMMAND...
expect_right() {
    YUBA_VERBOSE=on job pml --host h0:2,h1 -n 3 "${@:2}"
    expect_output "^$1 is right"
    expect_output '^yuba \[h1.* tcp_messages=[1-9].* allreduces=[1-9]'
}

expect_right Fortran "$scratch/program"
expect_right Python /usr/bin/python3 -m mpi4py "$here/program.py"
