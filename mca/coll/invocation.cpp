#include "coll/invocation.h"

#include <algorithm>

namespace yuba::mca::coll {

Invocation::Extras& Invocation::extras() {
    if (!extras_) extras_ = std::make_unique<Extras>();
    return *extras_;
}

void Invocation::add_copy(Use use, std::vector<TypedData> parts) {
    set_buffer(use, (use < Use::write ? extras().input : extras().output).emplace(std::move(parts)).bytes());
}

void Invocation::add_blocks(Use use, const void* base, std::vector<TypedData> blocks) {
    const bool is_copied =
        use == Use::read_before_overwritten || !std::ranges::all_of(blocks, &TypedData::is_one_block);
    std::vector<schedule::Block>& listed = use < Use::write ? job_.call.input_blocks : job_.call.output_blocks;
    listed.reserve(blocks.size());
    ptrdiff_t packed = 0;
    for (const TypedData& block : blocks) {
        const bool is_elsewhere = is_copied || block.size() == 0;
        const intptr_t distance = reinterpret_cast<intptr_t>(block.block().data()) - reinterpret_cast<intptr_t>(base);
        listed.push_back({is_elsewhere ? packed : distance, block.size()});
        packed += static_cast<ptrdiff_t>(block.size());
    }
    if (is_copied) return add_copy(use, std::move(blocks));
    set_buffer(use, static_cast<std::byte*>(const_cast<void*>(base)));
}

void Invocation::reduce_through_open_mpi(ompi_op_t* op, ompi_datatype_t* type) {
    job_.arithmetic.combiner = &extras().combiner.emplace(op, type);
    job_.call.element_size = std::max<size_t>(type->super.size, 1);
    job_.call.order = ompi_op_is_commute(op) ? schedule::Order::fixed : schedule::Order::ranks;
}

void Invocation::pack_copies() {
    if (extras_->input) extras_->input->pack();
    if (extras_->output && job_.call.in_place) extras_->output->pack();
}

}  // namespace yuba::mca::coll
