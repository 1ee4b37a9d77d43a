#include "solver.h"

#include <algorithm>
#include <utility>

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define FOR_EACH_VECTOR_WIDTH [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define FOR_EACH_VECTOR_WIDTH
#endif

namespace yuba::himeno {
namespace {

// The benchmark measures memory traffic, so even a constant coefficient is a full array.
enum Field { a0, a1, a2, a3, b0, b1, b2, c0, c1, c2, source, mask, first_pressure, second_pressure, field_count };

constexpr float relaxation = 0.8F;
constexpr int operations_per_point = 34;

// Whole pages and a few cache lines, or the same point of all fields would compete for one cache set.
std::ptrdiff_t padded(std::ptrdiff_t points) {
    constexpr std::ptrdiff_t page = 4096 / sizeof(float);
    constexpr std::ptrdiff_t line = 64 / sizeof(float);
    return (points + page - 1) / page * page + 5 * line;
}

// Relaxes the interior of the plane at `i`, and returns its share of the residual.
FOR_EACH_VECTOR_WIDTH float relax_plane(const Block& block, int i, const float* fields, std::ptrdiff_t field_stride,
                                        const float* pressure, float* next_pressure) {
    const std::ptrdiff_t di = block.index(1, 0, 0);
    const std::ptrdiff_t dj = block.index(0, 1, 0);
    float residual = 0;
    for (int j = 1; j < block.extent()[1] - 1; ++j) {
        const std::ptrdiff_t row = block.index(i, j, 0);
#pragma omp simd reduction(+ : residual)
        for (std::ptrdiff_t point = row + 1; point < row + dj - 1; ++point) {
            const float* const p = pressure + point;
            const float* const at = fields + point;
            const std::ptrdiff_t n = field_stride;
            const float axial = at[a0 * n] * p[di] + at[a1 * n] * p[dj] + at[a2 * n] * p[1] +  //
                                at[c0 * n] * p[-di] + at[c1 * n] * p[-dj] + at[c2 * n] * p[-1];
            const float mixed = at[b0 * n] * (p[di + dj] - p[di - dj] - p[-di + dj] + p[-di - dj]) +
                                at[b1 * n] * (p[dj + 1] - p[-dj + 1] - p[dj - 1] + p[-dj - 1]) +
                                at[b2 * n] * (p[di + 1] - p[-di + 1] - p[di - 1] + p[-di - 1]);
            const float correction = ((axial + mixed + at[source * n]) * at[a3 * n] - *p) * at[mask * n];
            next_pressure[point] = *p + relaxation * correction;
            residual += correction * correction;
        }
    }
    return residual;
}

}  // namespace

Solver::Solver(const Block& block, float b)
    : block_(block),
      field_stride_(padded(block.points())),
      fields_(field_count * field_stride_),
      pressure_(&fields_[first_pressure * field_stride_]),
      next_pressure_(&fields_[second_pressure * field_stride_]) {
    const auto fill = [&](Field field, float value) {
        std::fill_n(&fields_[field * field_stride_], block.points(), value);
    };
    for (const Field field : {a0, a1, a2, c0, c1, c2, mask}) fill(field, 1);
    for (const Field field : {b0, b1, b2}) fill(field, b);
    fill(a3, 1.0F / 6);

    const auto squared = [](int value) { return static_cast<float>(value * value); };
    for (int i = 0; i < block.extent()[0]; ++i) {
        std::fill(pressure_ + block.index(i, 0, 0), pressure_ + block.index(i + 1, 0, 0),
                  squared(block.origin()[0] + i) / squared(block.grid()[0] - 1));
    }
    std::copy_n(pressure_, block.points(), next_pressure_);
}

float Solver::sweep() {
    float residual = 0;
    for (int i = 1; i < block_.extent()[0] - 1; ++i) {
        residual += relax_plane(block_, i, fields_.data(), field_stride_, pressure_, next_pressure_);
    }
    std::swap(pressure_, next_pressure_);
    block_.exchange_ghosts(pressure_);
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_FLOAT, MPI_SUM, block_.comm());
    return residual;
}

double Solver::operations_per_sweep() const {
    double operations = operations_per_point;
    for (const int points : block_.grid()) operations *= points - 2;
    return operations;
}

}  // namespace yuba::himeno
