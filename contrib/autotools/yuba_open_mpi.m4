# Finds Open MPI. Sets MPI_CPPFLAGS and MPI_LIBS for MPI programs and components, MPIRUN and MPI_SYSCONFDIR.
AC_DEFUN([YUBA_OPEN_MPI], [
  AC_ARG_VAR([MPICC], [the mpicc of the Open MPI to build for])
  AC_ARG_VAR([MPIRUN], [the mpirun of the same Open MPI])
  AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc])
  AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun])
  AS_IF([test -z "$MPIRUN" || ! "$MPICC" --showme:version >/dev/null 2>&1],
        [AC_MSG_ERROR([Open MPI is missing; run contrib/install-deps, or set MPICC and MPIRUN])])

  MPI_CPPFLAGS=-DOMPI_SKIP_MPICXX
  for folder in $("$MPICC" --showme:incdirs); do
    MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $folder"
  done
  MPI_LIBS=$("$MPICC" --showme:link)
  AC_SUBST([MPI_CPPFLAGS])
  AC_SUBST([MPI_LIBS])
  # Open MPI's inline free lists swap 16 bytes at once.
  AS_CASE([$host_cpu], [x86_64], [AC_SUBST([MPI_INTERNAL_CXXFLAGS], [-mcx16])])
  MPI_SYSCONFDIR=$("$(dirname "$MPIRUN")/ompi_info" --path sysconfdir --parsable | sed 's/^path:sysconfdir://')
  AC_SUBST([MPI_SYSCONFDIR])

  yuba_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS"
  AC_CHECK_HEADER([ompi_config.h], [],
    [AC_MSG_ERROR([this Open MPI lacks its internal headers; use Debian's, or build it --with-devel-headers])], [ ])
  CPPFLAGS=$yuba_saved_CPPFLAGS
])
