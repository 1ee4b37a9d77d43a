#pragma once

#include <rdma/fi_domain.h>

#include <set>
#include <unordered_map>
#include <vector>

#include "link/address.h"
#include "provider/domain.h"

namespace yuba::provider {

class PeerTable;

// Both a table and a map: an fi_addr_t is an index. An address inserted twice has one index, until removed twice.
class AddressVector final : public Object<AddressVector, fid_av> {
public:
    static int open(fid_domain* domain, fi_av_attr* attributes, fid_av** result, void* context);

    [[nodiscard]] const Domain& domain() const { return *domain_; }

    // Keeps the table in step with this vector, from now until `detach`.
    void attach(PeerTable& table);
    void detach(PeerTable& table) { std::erase(tables_, &table); }

private:
    struct Entry {
        link::Address address;
        size_t insertions = 0;
    };

    AddressVector(Domain& domain, void* context);

    static int insert(fid_av* handle, const void* addresses, size_t count, fi_addr_t* indices, uint64_t flags,
                      void* context);
    static int insert_service(fid_av* handle, const char* node, const char* service, fi_addr_t* index, uint64_t flags,
                              void* context);
    static int remove(fid_av* handle, fi_addr_t* indices, size_t count, uint64_t flags);
    static int look_up(fid_av* handle, fi_addr_t index, void* address, size_t* size);

    fi_addr_t insert_one(const link::Address& address);
    [[nodiscard]] bool holds(fi_addr_t index) const {
        return index < entries_.size() && entries_[index].insertions != 0;
    }

    static fi_ops_av vector_operations;

    Dependence<Domain> domain_;
    std::vector<Entry> entries_;
    std::unordered_map<link::EndpointId, fi_addr_t> index_by_id_;
    std::set<fi_addr_t> vacant_;
    std::vector<PeerTable*> tables_;
};

// Copies as much of the address as fits in `*size` bytes, and sets `*size` to its full length.
void copy_address(const link::Address& address, void* buffer, size_t* size);

}  // namespace yuba::provider
