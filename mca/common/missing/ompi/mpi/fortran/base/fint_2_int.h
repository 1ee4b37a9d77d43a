#pragma once

// Open MPI's op.h includes this header, which Debian does not install.
#define OMPI_INT_2_FINT(value) (value)
