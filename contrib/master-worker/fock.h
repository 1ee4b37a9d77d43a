#pragma once

#include <cstddef>
#include <vector>

// A model of the Fock matrix of quantum chemistry. As in the real one, each row needs the whole density matrix, and
// rows differ much in cost.
namespace yuba::master_worker {

struct Matrix {
    explicit Matrix(int order) : order(order), elements(static_cast<size_t>(order) * order) {}

    double& operator()(int row, int column) { return elements[static_cast<size_t>(row) * order + column]; }
    double operator()(int row, int column) const { return elements[static_cast<size_t>(row) * order + column]; }

    int order;
    std::vector<double> elements;
};

Matrix first_density(int order);

// Fills one row of the lower triangle, and returns how many terms that took.
long build_row(const Matrix& density, int row, Matrix& fock);

// Mixes the Fock matrix into the density for the next iteration, and returns the energy.
double mix(const Matrix& fock, Matrix& density);

}  // namespace yuba::master_worker
