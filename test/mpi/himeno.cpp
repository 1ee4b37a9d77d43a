#include "fixture.h"
#include "himeno/solver.h"

namespace yuba::test {
namespace {

TEST(Himeno, MixedDerivativesAgreeWithOneRank) {
    constexpr himeno::Triple grid = {13, 11, 21};
    constexpr float b = 0.1F;
    const himeno::Block whole(MPI_COMM_SELF, grid);
    const himeno::Block part(MPI_COMM_WORLD, grid);
    himeno::Solver alone(whole, b);
    himeno::Solver together(part, b);
    for (int sweep = 0; sweep < 20; ++sweep) {
        const float residual = alone.sweep();
        EXPECT_NEAR(together.sweep(), residual, residual * 1e-4);
    }
    const auto [i0, j0, k0] = part.origin();
    for (int i = 0; i < part.extent()[0]; ++i) {
        for (int j = 0; j < part.extent()[1]; ++j) {
            for (int k = 0; k < part.extent()[2]; ++k) {
                EXPECT_NEAR(together.pressure(i, j, k), alone.pressure(i0 + i, j0 + j, k0 + k), 2e-6);
            }
        }
    }
}

}  // namespace
}  // namespace yuba::test
