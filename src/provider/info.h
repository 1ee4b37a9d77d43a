#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace yuba::provider {

// FI_MR_BASIC and FI_MR_SCALABLE: clients still ask for them, but libfabric 2 deprecates the names.
inline constexpr int basic_mr_mode = 1;
inline constexpr int scalable_mr_mode = 2;

inline constexpr const char* provider_name = "yuba";

inline constexpr size_t inject_size = 4096;
inline constexpr size_t iov_limit = 8;

// The flags that may stand as an endpoint's default for sends.
inline constexpr uint64_t send_op_flags =
    FI_COMPLETION | FI_INJECT | FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE;
inline constexpr uint64_t allowed_send_flags = send_op_flags | FI_REMOTE_CQ_DATA | FI_MORE;
inline constexpr uint64_t receive_op_flags = FI_COMPLETION | FI_MULTI_RECV;

inline std::optional<uint32_t> data_if_flagged(uint64_t data, uint64_t flags) {
    return (flags & FI_REMOTE_CQ_DATA) != 0 ? std::optional<uint32_t>(data) : std::nullopt;
}

inline constexpr uint64_t memory_caps = FI_RMA | FI_ATOMIC;
inline constexpr uint64_t origin_caps = FI_READ | FI_WRITE;
inline constexpr uint64_t target_caps = FI_REMOTE_READ | FI_REMOTE_WRITE;

// Capabilities that name no kind of transfer mean messages, and those that name no direction mean all that apply.
uint64_t with_implied(uint64_t caps);

// Serves fi_getinfo: one entry if Yuba was asked for by name and meets the hints, else -FI_ENODATA.
int get_info(uint32_t version, const char* node, const char* service, uint64_t flags, const fi_info* hints,
             fi_info** result);

}  // namespace yuba::provider
