#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace yuba::link {

// A socket message with room for one descriptor.
class Parcel {
public:
    Parcel(void* bytes, size_t size) : bytes_{bytes, size} {
        message_.msg_iov = &bytes_;
        message_.msg_iovlen = 1;
    }

    msghdr* message() { return &message_; }

    void expect_file() {
        message_.msg_control = control_.data();
        message_.msg_controllen = CMSG_LEN(sizeof(int));
    }

    void enclose(int file) {
        expect_file();
        cmsghdr* header = CMSG_FIRSTHDR(&message_);
        *header = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        std::memcpy(CMSG_DATA(header), &file, sizeof file);
    }

    int enclosed_file() {
        int file = -1;
        const cmsghdr* header = CMSG_FIRSTHDR(&message_);
        if (header != nullptr && header->cmsg_type == SCM_RIGHTS) std::memcpy(&file, CMSG_DATA(header), sizeof file);
        return file;
    }

private:
    iovec bytes_;
    msghdr message_{};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
};

}  // namespace yuba::link
