#pragma once

#include <memory>
#include <vector>

#include "host/segment.h"
#include "osc/company.h"
#include "osc/control.h"

namespace yuba::mca::osc {

// What a rank asks for when it opens a window.
struct Wish {
    int flavor;
    void* base;  // for MPI_Win_create
    size_t size;
    int unit;
    bool allows_gaps;  // between the parts of a shared window
};

// One rank's part of a window, as this process sees it.
struct Part {
    size_t size = 0;
    int unit = 1;              // of displacements
    bool is_in_reach = false;  // of loads and stores, at `base`
    std::byte* base = nullptr;
    Control* control = nullptr;  // this rank's own, and in a mapped window every rank's
};

// Whether all these ranks can share memory. They must all ask.
bool is_one_host(ompi_communicator_t* communicator);

// Where the parts of a window are. What MPI allocates lies in one segment for each host.
class Memory {
public:
    // All ranks must call it.
    Memory(const Company& company, const Wish& wish);

    [[nodiscard]] const Part& part(int rank) const { return parts_[rank]; }
    [[nodiscard]] const Part& own_part() const { return parts_[rank_]; }
    // Whether every part is in reach of every rank, so that the window needs no messages.
    [[nodiscard]] bool is_mapped() const { return is_mapped_; }

private:
    struct Card;
    void allocate(const Company& company, const Wish& wish);
    size_t lay_out(std::span<const int> mates, bool has_gaps, std::byte* start);
    void keep_control_private();

    int rank_;
    bool is_mapped_ = false;
    std::vector<Part> parts_;
    std::unique_ptr<host::Segment> segment_;
    std::vector<Control> private_control_;
};

}  // namespace yuba::mca::osc
