#include "host/segment.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/error.h"

namespace yuba::host {

struct Segment::Header {
    // The kernel frees a robust mutex when its holder dies. Unlike a process id, that means the same in every
    // namespace, and unlike a socket, it costs the watchers no descriptor.
    pthread_mutex_t lifeline;
    std::atomic<bool> closed;
};

std::unique_ptr<Segment> Segment::create(const char* name, size_t body_size) {
    const size_t size = header_size + body_size;
    // Growing a file past this limit raises a signal instead of failing.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        throw Error("shared memory needs {} bytes, but the file size limit (ulimit -f) is {}", size, limit.rlim_cur);
    }
    Descriptor file = Descriptor::checked("create shared memory",
                                          [&] { return memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING); });
    checked(fchmod(file.get(), S_IRUSR | S_IWUSR), "protect shared memory");
    checked(ftruncate(file.get(), static_cast<off_t>(size)), "size shared memory");
    checked(fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW), "seal shared memory");

    std::unique_ptr<Segment> segment(new Segment(file, body_size));
    segment->file_ = std::move(file);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&segment->header().lifeline, &attributes);
    pthread_mutexattr_destroy(&attributes);
    return segment;
}

std::unique_ptr<Segment> Segment::attach(const Descriptor& file, size_t body_size) {
    struct stat facts {};
    checked(fstat(file.get(), &facts), "examine a peer's shared memory");
    if (static_cast<size_t>(facts.st_size) != header_size + body_size) {
        throw ProtocolError("its shared memory has {} bytes instead of {}", facts.st_size, header_size + body_size);
    }
    return std::unique_ptr<Segment>(new Segment(file, body_size));
}

Segment::Segment(const Descriptor& file, size_t body_size)
    : base_(static_cast<std::byte*>(
          mmap(nullptr, header_size + body_size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0))),
      body_size_(body_size) {
    if (base_ == MAP_FAILED) throw Error("cannot map {} bytes of shared memory: {}", body_size, describe_errno(errno));
    madvise(base_, header_size + body_size, MADV_DONTFORK);
}

Segment::~Segment() { munmap(base_, header_size + body_size_); }

Segment::Header& Segment::header() const { return *reinterpret_cast<Header*>(base_); }

void Segment::hold_lifeline() { pthread_mutex_lock(&header().lifeline); }

void Segment::mark_closed() { header().closed.store(true); }

Segment::Creator Segment::creator() const {
    const int result = pthread_mutex_trylock(&header().lifeline);
    if (result == EOWNERDEAD) pthread_mutex_consistent(&header().lifeline);
    if (result == EOWNERDEAD || result == 0) pthread_mutex_unlock(&header().lifeline);
    if (header().closed.load()) return Creator::closed;
    return result == EBUSY ? Creator::present : Creator::dead;
}

}  // namespace yuba::host
