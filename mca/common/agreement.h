#pragma once

#include <initializer_list>
#include <string_view>

#include "common/open_mpi.h"

// Ranks that run different components, or one component differently, would wait for each other for ever. These find
// that out in MPI_Init. Each throws an Error that names the difference.
namespace yuba::mca {

// Open MPI would carry on without a word if a component that the job asks for is missing on this host.
void require_components();

// From a component's `open`: publishes Yuba's version, the components asked for, and the settings named.
void publish_terms(std::string_view framework, std::initializer_list<std::string_view> settings);

// Once MPI_COMM_WORLD exists. Each rank compares its terms with the next rank's, so one of them sees any difference.
void require_same_terms(std::string_view framework);
// For a process of another job.
void require_same_terms(std::string_view framework, ompi_proc_t& other);

}  // namespace yuba::mca
