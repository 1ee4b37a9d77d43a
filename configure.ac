AC_PREREQ([2.69])
AC_INIT([Yuba], [0.1.0], [], [yuba])
AC_CONFIG_AUX_DIR([contrib/autotools])
AC_CONFIG_MACRO_DIRS([contrib/autotools])
AC_CONFIG_SRCDIR([src/endpoint/endpoint.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects -Wall -Werror])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])
AC_LANG([C++])

PKG_CHECK_MODULES([ENGINE], [fmt hwloc >= 2.1 libsodium nlohmann_json zlib])
PKG_CHECK_MODULES([FABRIC], [libfabric >= 1.17])
PKG_CHECK_MODULES([CLI], [CLI11])
AC_CHECK_HEADER([boost/intrusive/list.hpp], [], [AC_MSG_ERROR([Boost's headers are missing; run contrib/install-deps])])
YUBA_OPEN_MPI

PKG_CHECK_MODULES([GTEST], [gtest gmock], [have_gtest=yes], [have_gtest=no])
AM_CONDITIONAL([HAVE_GTEST], [test "$have_gtest" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AS_IF([test -n "$yuba_left_out"], [AC_MSG_WARN([$yuba_left_out])])
