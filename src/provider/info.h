#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <cstdint>

namespace yuba::provider {

inline constexpr const char* provider_name = "yuba";

inline constexpr size_t inject_size = 4096;
inline constexpr size_t iov_limit = 8;

// The flags that may stand as an endpoint's default for sends.
inline constexpr uint64_t send_op_flags =
    FI_COMPLETION | FI_INJECT | FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE;

// Serves fi_getinfo: one entry if Yuba was asked for by name and meets the hints, else -FI_ENODATA.
int get_info(uint32_t version, const char* node, const char* service, uint64_t flags, const fi_info* hints,
             fi_info** result);

}  // namespace yuba::provider
