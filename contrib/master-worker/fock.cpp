#include "fock.h"

namespace yuba::master_worker {

Matrix first_density(int order) {
    Matrix density(order);
    for (int i = 0; i < order; ++i) {
        for (int j = 0; j < order; ++j) density(i, j) = 1.0 / (1 + i + j);
    }
    return density;
}

long build_row(const Matrix& density, int row, Matrix& fock) {
    const int terms = 1 + row * 7 % 16;  // those that survive screening
    for (int column = 0; column <= row; ++column) {
        double sum = 0;
        for (int k = 0; k < terms; ++k) sum += density((row + k) % density.order, column) / (1 + k + row - column);
        fock(row, column) = sum;
    }
    return static_cast<long>(terms) * (row + 1);
}

double mix(const Matrix& fock, Matrix& density) {
    double energy = 0;
    for (int i = 0; i < density.order; ++i) {
        for (int j = 0; j <= i; ++j) {
            energy += density(i, j) * fock(i, j);
            density(i, j) = density(j, i) = (density(i, j) + fock(i, j)) / 4;
        }
    }
    return energy;
}

}  // namespace yuba::master_worker
