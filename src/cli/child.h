#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace yuba::cli {

// A process that never outlives this object, nor our own process.
class Child {
public:
    // The child runs `body`, which must end in an exec. It starts with no signal blocked and no Descriptor open.
    explicit Child(const std::function<void()>& body);
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    void signal(int number) const;
    // Whether it has ended, after which `status` is as from waitpid.
    bool has_ended();
    [[nodiscard]] int status() const { return status_; }

private:
    pid_t id_;
    bool ended_ = false;
    int status_ = 0;
};

// For a launcher, which keeps a few descriptors for each host. mpirun and the ranks get the user's limit back.
void raise_descriptor_limit();
void restore_descriptor_limit();

// The strings in the form of argv.
std::vector<char*> c_strings(std::vector<std::string>& strings);

// Searches the PATH.
[[noreturn]] void become(std::vector<std::string> command);

}  // namespace yuba::cli
