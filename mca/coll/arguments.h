#pragma once

#include "coll/invocation.h"

// What the arguments of each MPI collective mean. None reads an argument that MPI calls insignificant at this rank.
namespace yuba::mca::coll::arguments {

using schedule::Collective;
using Use = Invocation::Use;
using Type = ompi_datatype_t*;

// A rank's block for itself does not fit the room that it has given.
class OwnBlockMismatch : public Error {
public:
    OwnBlockMismatch(size_t sent, size_t room)
        : Error("a collective is to put a block of {} bytes into {}", sent, room) {}
};

inline size_t size_of(size_t count, Type type) { return count == 0 ? 0 : count * type->super.size; }

inline TypedData data_of(const void* base, size_t count, Type type) {
    return TypedData::of(base, count, count == 0 ? MPI_BYTE : type);
}

inline TypedData block_at(const void* base, ptrdiff_t distance, size_t count, Type type) {
    const intptr_t address = reinterpret_cast<intptr_t>(base) + distance;
    return data_of(reinterpret_cast<void*>(address), count, type);  // NOLINT(performance-no-int-to-ptr)
}

inline std::vector<TypedData> blocks_of(const Invocation& invocation, const void* base, const int* counts,
                                        const int* displacements, Type type) {
    std::vector<TypedData> blocks(invocation.communicator().size());
    for (size_t rank = 0; rank < blocks.size(); ++rank) {
        const ptrdiff_t distance = counts[rank] == 0 ? 0 : displacements[rank] * (type->super.ub - type->super.lb);
        blocks[rank] = block_at(base, distance, counts[rank], type);
    }
    return blocks;
}

inline std::vector<TypedData> blocks_of(const Invocation& invocation, const void* base, const int* counts,
                                        const int* distances, const Type* types) {
    std::vector<TypedData> blocks(invocation.communicator().size());
    for (size_t rank = 0; rank < blocks.size(); ++rank)
        blocks[rank] = block_at(base, distances[rank], counts[rank], types[rank]);
    return blocks;
}

inline void name(Invocation& invocation, Collective collective, size_t bytes, int root = 0) {
    invocation.call().collective = collective;
    invocation.call().bytes = bytes;
    invocation.call().root = root;
}

inline void add_own_block(Invocation& invocation, Use use, const void* base, int count, Type type) {
    invocation.add_buffer(use, data_of(base, count, type));
}

// A buffer with an equal block for each rank.
inline void add_even_blocks(Invocation& invocation, Use use, const void* base, int count, Type type) {
    invocation.add_buffer(use, data_of(base, static_cast<size_t>(count) * invocation.communicator().size(), type));
}

inline void require_equal(size_t sent, size_t room) {
    if (sent != room) throw OwnBlockMismatch(sent, room);
}

inline void require_room(size_t sent, size_t room) {
    if (sent > room) throw OwnBlockMismatch(sent, room);
}

inline void barrier(Invocation& invocation) {
    count(Counter::barriers);
    name(invocation, Collective::barrier, 0);
}

inline void bcast(Invocation& invocation, void* buffer, int count, Type type, int root) {
    name(invocation, Collective::broadcast, size_of(count, type), root);
    add_own_block(invocation, invocation.communicator().rank() == root ? Use::read : Use::write, buffer, count, type);
}

inline void add_operands(Invocation& invocation, const void* input, void* output, int count, Type type, ompi_op_t* op,
                         bool has_result) {
    // Open MPI itself gives one buffer as both.
    const bool in_place = input == MPI_IN_PLACE || input == output;
    if (!in_place || !has_result) add_own_block(invocation, Use::read, in_place ? output : input, count, type);
    if (has_result) add_own_block(invocation, in_place ? Use::update : Use::write, output, count, type);
    invocation.reduce_with(op, type, count);
}

inline void reduce(Invocation& invocation, const void* input, void* output, int count, Type type, ompi_op_t* op,
                   int root) {
    name(invocation, Collective::reduce, size_of(count, type), root);
    add_operands(invocation, input, output, count, type, op, invocation.communicator().rank() == root);
}

inline void allreduce(Invocation& invocation, const void* input, void* output, int elements, Type type, ompi_op_t* op) {
    count(Counter::allreduces);
    name(invocation, Collective::allreduce, size_of(elements, type));
    add_operands(invocation, input, output, elements, type, op, true);
}

inline void scan(Invocation& invocation, const void* input, void* output, int count, Type type, ompi_op_t* op) {
    name(invocation, Collective::scan, size_of(count, type));
    add_operands(invocation, input, output, count, type, op, true);
}

inline void exscan(Invocation& invocation, const void* input, void* output, int count, Type type, ompi_op_t* op) {
    name(invocation, Collective::exclusive_scan, size_of(count, type));
    add_operands(invocation, input, output, count, type, op, invocation.communicator().rank() != 0);
}

inline void reduce_scatter_block(Invocation& invocation, const void* input, void* output, int count, Type type,
                                 ompi_op_t* op) {
    const bool in_place = input == MPI_IN_PLACE;
    name(invocation, Collective::reduce_scatter, size_of(count, type));
    invocation.call().stride = invocation.call().bytes;
    add_even_blocks(invocation, in_place ? Use::read_before_overwritten : Use::read, in_place ? output : input, count,
                    type);
    add_own_block(invocation, Use::write, output, count, type);
    invocation.reduce_with(op, type, count);
}

inline void reduce_scatter(Invocation& invocation, const void* input, void* output, const int* counts, Type type,
                           ompi_op_t* op) {
    const bool in_place = input == MPI_IN_PLACE;
    const std::span<const int> all_counts(counts, invocation.communicator().size());
    const int own_count = counts[invocation.communicator().rank()];
    name(invocation, Collective::reduce_scatter, size_of(own_count, type));
    size_t total = 0;
    for (const int count : all_counts) {
        invocation.call().input_blocks.push_back({static_cast<ptrdiff_t>(size_of(total, type)), size_of(count, type)});
        total += count;
    }
    invocation.add_buffer(in_place ? Use::read_before_overwritten : Use::read,
                          data_of(in_place ? output : input, total, type));
    add_own_block(invocation, Use::write, output, own_count, type);
    invocation.reduce_with(op, type, std::ranges::max(all_counts));
}

inline void collect(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                    int output_count, Type output_type) {
    invocation.call().stride = invocation.call().bytes;
    add_even_blocks(invocation, input == MPI_IN_PLACE ? Use::update : Use::write, output, output_count, output_type);
    if (input == MPI_IN_PLACE) return;
    require_equal(size_of(input_count, input_type), invocation.call().bytes);
    add_own_block(invocation, Use::read, input, input_count, input_type);
}

inline void allgather(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                      int output_count, Type output_type) {
    name(invocation, Collective::allgather, size_of(output_count, output_type));
    collect(invocation, input, input_count, input_type, output, output_count, output_type);
}

inline void gather(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                   int output_count, Type output_type, int root) {
    if (invocation.communicator().rank() == root) {
        name(invocation, Collective::gather, size_of(output_count, output_type), root);
        return collect(invocation, input, input_count, input_type, output, output_count, output_type);
    }
    name(invocation, Collective::gather, size_of(input_count, input_type), root);
    add_own_block(invocation, Use::read, input, input_count, input_type);
}

inline void allgatherv(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                       const int* counts, const int* displacements, Type output_type) {
    const bool in_place = input == MPI_IN_PLACE;
    name(invocation, Collective::allgather, size_of(counts[invocation.communicator().rank()], output_type));
    invocation.add_blocks(in_place ? Use::update : Use::write, output,
                          blocks_of(invocation, output, counts, displacements, output_type));
    if (in_place) return;
    require_equal(size_of(input_count, input_type), invocation.call().bytes);
    add_own_block(invocation, Use::read, input, input_count, input_type);
}

inline void gatherv(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                    const int* counts, const int* displacements, Type output_type, int root) {
    const bool in_place = input == MPI_IN_PLACE;
    name(invocation, Collective::uneven_gather, in_place ? 0 : size_of(input_count, input_type), root);
    if (!in_place) add_own_block(invocation, Use::read, input, input_count, input_type);
    if (invocation.communicator().rank() != root) return;
    require_room(invocation.call().bytes, size_of(counts[root], output_type));
    invocation.add_blocks(in_place ? Use::update : Use::write, output,
                          blocks_of(invocation, output, counts, displacements, output_type));
}

inline void scatter(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                    int output_count, Type output_type, int root) {
    const bool is_root = invocation.communicator().rank() == root;
    name(invocation, Collective::scatter,
         is_root ? size_of(input_count, input_type) : size_of(output_count, output_type), root);
    invocation.call().stride = invocation.call().bytes;
    invocation.call().in_place = output == MPI_IN_PLACE;
    if (is_root) add_even_blocks(invocation, Use::read, input, input_count, input_type);
    if (output == MPI_IN_PLACE) return;
    require_equal(invocation.call().bytes, size_of(output_count, output_type));
    add_own_block(invocation, Use::write, output, output_count, output_type);
}

inline void scatterv(Invocation& invocation, const void* input, const int* counts, const int* displacements,
                     Type input_type, void* output, int output_count, Type output_type, int root) {
    const bool in_place = output == MPI_IN_PLACE;
    name(invocation, Collective::uneven_scatter, in_place ? 0 : size_of(output_count, output_type), root);
    invocation.call().in_place = in_place;
    if (!in_place) add_own_block(invocation, Use::write, output, output_count, output_type);
    if (invocation.communicator().rank() != root) return;
    if (!in_place) require_room(size_of(counts[root], input_type), invocation.call().bytes);
    invocation.add_blocks(Use::read, input, blocks_of(invocation, input, counts, displacements, input_type));
}

inline void alltoall(Invocation& invocation, const void* input, int input_count, Type input_type, void* output,
                     int output_count, Type output_type) {
    name(invocation, Collective::alltoall, size_of(output_count, output_type));
    invocation.call().stride = invocation.call().bytes;
    add_even_blocks(invocation, Use::write, output, output_count, output_type);
    if (input == MPI_IN_PLACE)
        return add_even_blocks(invocation, Use::read_before_overwritten, output, output_count, output_type);
    require_equal(size_of(input_count, input_type), invocation.call().bytes);
    add_even_blocks(invocation, Use::read, input, input_count, input_type);
}

// `Types` is one type for MPI_Alltoallv, and an array of them for MPI_Alltoallw.
template <typename Types>
void uneven_alltoall(Invocation& invocation, const void* input, const int* input_counts, const int* input_places,
                     Types input_types, void* output, const int* output_counts, const int* output_places,
                     Types output_types) {
    const bool in_place = input == MPI_IN_PLACE;
    const int self = invocation.communicator().rank();
    name(invocation, Collective::uneven_alltoall, 0);
    std::vector<TypedData> incoming = blocks_of(invocation, output, output_counts, output_places, output_types);
    std::vector<TypedData> outgoing =
        in_place ? incoming : blocks_of(invocation, input, input_counts, input_places, input_types);
    require_room(outgoing[self].size(), incoming[self].size());
    invocation.add_blocks(in_place ? Use::read_before_overwritten : Use::read, input, std::move(outgoing));
    invocation.add_blocks(Use::write, output, std::move(incoming));
}

}  // namespace yuba::mca::coll::arguments
