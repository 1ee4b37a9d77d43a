#include "provider/address_vector.h"

#include <algorithm>

#include "provider/lookup.h"
#include "provider/peer_table.h"

namespace yuba::provider {
namespace {

constexpr size_t address_size = sizeof(link::Address);

// May have to wait for a service.
link::Address address_at(const void* addresses, size_t position) {
    const std::byte* bytes = static_cast<const std::byte*>(addresses) + position * address_size;
    const std::optional<Locator> locator = Locator::in(bytes, address_size);
    return locator ? locator->resolve() : link::Address::parse({bytes, address_size});
}

const char* describe_address(fid_av* /*handle*/, const void* address, char* buffer, size_t* size) {
    const std::optional<Locator> locator = Locator::in(address, address_size);
    const std::string text = locator ? locator->describe() : address_at(address, 0).describe();
    return copy_text(text, buffer, std::exchange(*size, text.size() + 1));
}

}  // namespace

constinit fi_ops_av AddressVector::vector_operations = operations<fi_ops_av>([](auto& table) {
    table.insert = callback<AddressVector::insert>;
    table.insertsvc = callback<insert_service>;
    table.remove = callback<AddressVector::remove>;
    table.lookup = callback<look_up>;
    table.straddr = callback<describe_address>;
});

AddressVector::AddressVector(Domain& domain, void* context) : Object(FI_CLASS_AV, context), domain_(depend_on(domain)) {
    ops = &vector_operations;
}

int AddressVector::open(fid_domain* domain, fi_av_attr* attributes, fid_av** result, void* context) {
    if (attributes == nullptr) return -FI_EINVAL;
    if (attributes->name != nullptr || (attributes->flags & ~FI_SYMMETRIC) != 0) return -FI_ENOSYS;
    if (attributes->type == FI_AV_UNSPEC) attributes->type = FI_AV_TABLE;
    *result = new AddressVector(Domain::of(domain), context);
    return 0;
}

void AddressVector::attach(PeerTable& table) {
    for (fi_addr_t index = 0; index < entries_.size(); ++index) {
        if (holds(index)) table.insert(index, entries_[index].address);
    }
    tables_.push_back(&table);
}

int AddressVector::insert(fid_av* handle, const void* addresses, size_t count, fi_addr_t* indices, uint64_t flags,
                          void* context) {
    if ((flags & ~(FI_MORE | FI_SYNC_ERR)) != 0) return -FI_EBADFLAGS;
    AddressVector& vector = of(handle);
    int inserted = 0;
    for (size_t i = 0; i < count; ++i) {
        // A bad address is logged, and fails alone.
        const auto index = guarded(FI_ADDR_NOTAVAIL, [&] { return vector.insert_one(address_at(addresses, i)); });
        if (index != FI_ADDR_NOTAVAIL) ++inserted;
        if (indices != nullptr) indices[i] = index;
        if ((flags & FI_SYNC_ERR) != 0) static_cast<int*>(context)[i] = index != FI_ADDR_NOTAVAIL ? 0 : FI_EINVAL;
    }
    return inserted;
}

int AddressVector::insert_service(fid_av* handle, const char* node, const char* service, fi_addr_t* index,
                                  uint64_t flags, void* context) {
    const Locator locator = Locator::of(node, service);
    return insert(handle, &locator, 1, index, flags, context);
}

fi_addr_t AddressVector::insert_one(const link::Address& address) {
    const auto lock = domain_->lock();
    const link::EndpointId id = address.id();
    if (const auto known = index_by_id_.find(id); known != index_by_id_.end()) {
        ++entries_[known->second].insertions;
        return known->second;
    }
    const fi_addr_t index = vacant_.empty() ? entries_.size() : *vacant_.begin();
    for (PeerTable* table : tables_) table->insert(index, address);
    if (vacant_.erase(index) == 0) entries_.emplace_back();
    entries_[index] = {address, 1};
    return index_by_id_[id] = index;
}

int AddressVector::remove(fid_av* handle, fi_addr_t* indices, size_t count, uint64_t flags) {
    if (flags != 0) return -FI_EBADFLAGS;
    AddressVector& vector = of(handle);
    const auto lock = vector.domain_->lock();
    for (const fi_addr_t index : std::span(indices, count)) {
        if (!vector.holds(index)) return -FI_EINVAL;
        Entry& entry = vector.entries_[index];
        if (--entry.insertions != 0) continue;
        for (PeerTable* table : vector.tables_) table->remove(index);
        vector.index_by_id_.erase(entry.address.id());
        vector.vacant_.insert(index);
    }
    return 0;
}

int AddressVector::look_up(fid_av* handle, fi_addr_t index, void* address, size_t* size) {
    AddressVector& vector = of(handle);
    const auto lock = vector.domain_->lock();
    if (!vector.holds(index)) return -FI_EINVAL;
    copy_address(vector.entries_[index].address, address, size);
    return 0;
}

void copy_address(const link::Address& address, void* buffer, size_t* size) {
    const size_t room = std::exchange(*size, sizeof address);
    std::copy_n(reinterpret_cast<const std::byte*>(&address), std::min(room, sizeof address),
                static_cast<std::byte*>(buffer));
}

}  // namespace yuba::provider
