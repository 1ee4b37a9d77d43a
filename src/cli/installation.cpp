#include "cli/installation.h"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <optional>

#include "base/descriptor.h"
#include "base/error.h"
#include "cli/child.h"

namespace yuba::cli {
namespace {

std::filesystem::path library_folder() { return (own_path().parent_path() / BIN_TO_LIB).lexically_normal(); }

std::string dynamic_loader() {
    Dl_info loader{};
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number
    if (dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) == 0)
        throw Error("cannot find the dynamic loader");
    return loader.dli_fname;
}

// Has the dynamic loader link a plugin without running it, as `ldd -r` does. A dlopen would run the constructors of
// libfabric's back ends, which sleep for a fifth of a second.
class TrialLink {
public:
    explicit TrialLink(std::filesystem::path plugin)
        : plugin_(std::move(plugin)),
          output_(Descriptor::checked("keep the loader's output", [] { return memfd_create("loader", MFD_CLOEXEC); })) {
        std::vector<std::string> command = {dynamic_loader(), plugin_};
        std::vector<std::string> environment = {"LD_TRACE_LOADED_OBJECTS=1", "LD_BIND_NOW=1", "LD_WARN=1"};
        if (const char* path = std::getenv("LD_LIBRARY_PATH"))
            environment.push_back(fmt::format("LD_LIBRARY_PATH={}", path));

        const auto argv = c_strings(command);
        const auto envp = c_strings(environment);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        for (const int fd : {STDOUT_FILENO, STDERR_FILENO})
            posix_spawn_file_actions_adddup2(&actions, output_.get(), fd);
        const int error = posix_spawn(&process_, argv[0], &actions, nullptr, argv.data(), envp.data());
        posix_spawn_file_actions_destroy(&actions);
        if (error != 0) throw Error("cannot run {}: {}", command[0], describe_errno(error));
    }

    [[nodiscard]] std::optional<std::string> await_problem() const {
        int status = 0;
        waitpid(process_, &status, 0);
        if (!std::filesystem::exists(plugin_)) return fmt::format("{} is missing; run make install", plugin_.string());

        std::ifstream output(fmt::format("/proc/self/fd/{}", output_.get()));
        for (std::string line; std::getline(output >> std::ws, line);) {
            for (const char* complaint : {"not found", "undefined symbol", "error while loading"}) {
                if (line.find(complaint) != std::string::npos) return unloadable(line);
            }
        }
        return status == 0 ? std::nullopt : std::optional(unloadable("the file is damaged"));
    }

private:
    [[nodiscard]] std::string unloadable(const std::string& reason) const {
        return fmt::format("{} cannot be loaded: {}", plugin_.string(), reason);
    }

    std::filesystem::path plugin_;
    Descriptor output_;
    pid_t process_ = 0;
};

}  // namespace

std::filesystem::path own_path() { return std::filesystem::canonical("/proc/self/exe"); }

std::filesystem::path component_folder() { return library_folder() / "openmpi"; }
std::filesystem::path provider_folder() { return library_folder() / "libfabric"; }

std::filesystem::path messaging_plugin(Via via) {
    return via == Via::pml ? component_folder() / "mca_pml_yuba.so" : provider_folder() / "libyuba-fi.so";
}

std::filesystem::path collective_plugin() { return component_folder() / "mca_coll_yuba.so"; }
std::filesystem::path topology_plugin() { return component_folder() / "mca_topo_yuba.so"; }
std::filesystem::path window_plugin() { return component_folder() / "mca_osc_yuba.so"; }

std::vector<std::string> plugin_problems(std::span<const std::filesystem::path> plugins) {
    // Search paths cannot hold a colon, and mpirun hands them to the remote shell in double quotes.
    if (const std::string folder = library_folder(); folder.find_first_of(":\"$`\\") != std::string::npos) {
        return {
            fmt::format("mpirun cannot pass on the path {}; install Yuba where there is none of : \" $ ` \\", folder)};
    }
    const std::vector<TrialLink> trials(plugins.begin(), plugins.end());
    std::vector<std::string> problems;
    for (const TrialLink& trial : trials) {
        if (auto problem = trial.await_problem()) problems.push_back(std::move(*problem));
    }
    return problems;
}

}  // namespace yuba::cli
