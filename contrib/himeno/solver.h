#pragma once

#include <cstddef>
#include <vector>

#include "block.h"

namespace yuba::himeno {

// Jacobi iteration for Himeno's pressure Poisson equation, on one rank's block.
class Solver {
public:
    // `b` weighs the mixed derivatives, the only terms that read the ghost layer's edges. The benchmark has 0.
    explicit Solver(const Block& block, float b = 0);

    // Collective. Updates every interior point, and returns the sum of the squared corrections over the whole grid.
    float sweep();

    [[nodiscard]] float pressure(int i, int j, int k) const { return pressure_[block_.index(i, j, k)]; }
    [[nodiscard]] double operations_per_sweep() const;

private:
    const Block& block_;
    std::ptrdiff_t field_stride_;
    std::vector<float> fields_;
    float* pressure_;
    float* next_pressure_;
};

}  // namespace yuba::himeno
