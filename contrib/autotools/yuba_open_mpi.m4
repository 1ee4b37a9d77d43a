# Finds Open MPI, and sets:
#   HAVE_OPEN_MPI, MPI_CPPFLAGS, MPI_LIBS     for MPI programs
#   MPIRUN, MPI_SYSCONFDIR, MPI_RELEASE       for the yuba command; empty, or 0, without Open MPI
#   HAVE_COMPONENTS, MPI_INTERNAL_*           for the components
#   yuba_left_out                             to what cannot be built, and why
AC_DEFUN([YUBA_OPEN_MPI], [
  AC_ARG_VAR([MPICC], [the mpicc of the Open MPI to build for])
  AC_ARG_VAR([MPIRUN], [the mpirun of the same Open MPI])
  AC_PATH_PROGS([MPICC], [mpicc.openmpi mpicc])

  AC_MSG_CHECKING([for Open MPI])
  mpi_version=$("$MPICC" --showme:version 2>&1 | sed -n 's/.*: Open MPI \([[0-9.]]*\).*/\1/p')
  AC_MSG_RESULT([${mpi_version:-no}])

  AS_IF([test -n "$mpi_version"], [_YUBA_MPI_PROGRAMS _YUBA_MPI_COMPONENTS], [
    MPIRUN= MPI_RELEASE=0
    yuba_left_out="Open MPI was not found; run contrib/install-deps, or set MPICC.
Left out: the Open MPI components, libyuba-fjmpi, the example programs, yuba run and yuba env."])

  AC_SUBST([MPI_RELEASE])
  AM_CONDITIONAL([HAVE_OPEN_MPI], [test -n "$mpi_version"])
  AM_CONDITIONAL([HAVE_COMPONENTS], [test -z "$yuba_left_out"])
  AC_SUBST([WITH_COMPONENTS], [$(test -z "$yuba_left_out" && echo true || echo false)])
])

AC_DEFUN([_YUBA_MPI_PROGRAMS], [
  MPI_RELEASE=${mpi_version%%.*}
  mpi_folder=$(dirname "$(command -v "$MPICC")")
  AC_PATH_PROGS([MPIRUN], [mpirun.openmpi mpirun], [], [$mpi_folder])
  AS_IF([test -z "$MPIRUN"], [AC_MSG_ERROR([Open MPI's mpirun is missing; run contrib/install-deps, or set MPIRUN])])

  AC_SUBST([MPI_CPPFLAGS], [-DOMPI_SKIP_MPICXX])
  for folder in $("$MPICC" --showme:incdirs); do
    MPI_CPPFLAGS="$MPI_CPPFLAGS -isystem $folder"
  done
  AC_SUBST([MPI_LIBS], [$("$MPICC" --showme:link)])
  AC_SUBST([MPI_SYSCONFDIR],
           [$("$(dirname "$MPIRUN")/ompi_info" --path sysconfdir --parsable | sed 's/^path:sysconfdir://')])
])

AC_DEFUN([_YUBA_MPI_COMPONENTS], [
  yuba_saved_CPPFLAGS=$CPPFLAGS
  CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS"
  AS_CASE([$mpi_version], [4.1.*|5.0.*],
    [AC_CHECK_HEADER([ompi_config.h], [],
      [yuba_obstacle="lacks its internal headers; use Debian's, or build it --with-devel-headers"], [ ])],
    [yuba_obstacle="is neither 4.1 nor 5.0"])
  CPPFLAGS=$yuba_saved_CPPFLAGS
  AS_IF([test -n "$yuba_obstacle"], [yuba_left_out="Open MPI $mpi_version $yuba_obstacle.
Left out: the Open MPI components and libyuba-fjmpi. Start jobs with: yuba run --via provider"])

  AC_SUBST([MPI_INTERNAL_LIBS], [-lopen-pal])
  # Version 5's headers call PMIx themselves. One that Open MPI brought along is in its own folders.
  AS_IF([test "$MPI_RELEASE" -ge 5], [
    MPI_INTERNAL_CPPFLAGS=$($PKG_CONFIG --silence-errors --cflags-only-I pmix | sed 's/-I\//-isystem \//g')
    MPI_INTERNAL_LIBS="$MPI_INTERNAL_LIBS $($PKG_CONFIG --silence-errors --libs-only-L pmix) -lpmix"])
  AC_SUBST([MPI_INTERNAL_CPPFLAGS])
  # Open MPI's inline free lists swap 16 bytes at once.
  AS_CASE([$host_cpu], [x86_64], [AC_SUBST([MPI_INTERNAL_CXXFLAGS], [-mcx16])])
])
