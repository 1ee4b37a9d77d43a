ACLOCAL_AMFLAGS = -I contrib/autotools
AM_CPPFLAGS = -I$(srcdir)/src $(ENGINE_CFLAGS)
AM_CFLAGS = -Wall -Wextra $(WERROR)
AM_CXXFLAGS = -std=c++20 -pthread -Wall -Wextra $(WERROR) -fno-plt -fno-semantic-interposition \
	-fvisibility-inlines-hidden
AM_LDFLAGS = -pthread

# Each plugin adds a version script, which exports its one entry point.
plugin_flags = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,-z,defs

bin_PROGRAMS =
noinst_LTLIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
# No build misses a header or a test's helper that its list lacks, so patterns pack them. contrib/lint finds the rest.
EXTRA_DIST = README.md docs contrib/layers \
	$(srcdir)/src/*/*.h $(srcdir)/mca/*/*.h $(srcdir)/test/*/*.h $(srcdir)/test/*/*.sh

# `make distcheck` is about the tarball, so it runs only these of the tests. No other target has such flags.
AUTOMAKE_OPTIONS = -Wno-portability-recursive
AM_MAKEFLAGS = $(flags_of_$(@))
flags_of_distcheck = check_LTLIBRARIES= check_PROGRAMS='test/faces/load-plugin test/faces/witness' \
	TESTS='test/faces/plugins.sh test/mpi/himeno.sh test/release/manuals.sh'

include src/Makefile.include
include src/topology/Makefile.include
include src/job/Makefile.include
include src/schedule/Makefile.include
include src/collective/Makefile.include
include src/stall/Makefile.include
include src/discovery/Makefile.include
include src/power/Makefile.include
include src/provider/Makefile.include
include src/cli/Makefile.include
include contrib/Makefile.include
include contrib/power/Makefile.include
include test/unit/Makefile.include

if HAVE_OPEN_MPI
include contrib/himeno/Makefile.include
include contrib/master-worker/Makefile.include
endif

if HAVE_COMPONENTS
include mca/Makefile.include
include test/mpi/Makefile.include
include test/cluster/Makefile.include
include test/faces/Makefile.include
include test/placement/Makefile.include
include test/power/Makefile.include
include test/compatibility/Makefile.include
include test/release/Makefile.include
endif
