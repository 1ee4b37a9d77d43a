#include "cli/files.h"

#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "base/error.h"
#include "topology/fabric_file.h"

namespace yuba::cli {

std::string read_input_file(const std::string& path, size_t limit) {
    std::ifstream file(path);
    std::string text;
    for (std::array<char, 65536> piece; file && text.size() <= limit;) {
        file.read(piece.data(), piece.size());
        text.append(piece.data(), file.gcount());
    }
    if (text.size() > limit) throw Error("{} is longer than the limit of {} MiB", path, limit >> 20);
    if (!file.eof()) throw Error("cannot read {}: {}", path, describe_errno(errno));
    return text;
}

topology::Fabric read_fabric_file(const std::string& path) {
    return topology::parse_fabric(read_input_file(path, topology::max_fabric_file_bytes), path);
}

void check_output_file(const std::string& path) {
    std::error_code unknown;
    if (std::filesystem::is_directory(path, unknown)) throw Error("cannot write {}: it is a folder", path);
    if (access(path.c_str(), W_OK) == 0) return;
    if (errno == ENOENT && access(std::filesystem::absolute(path).parent_path().c_str(), W_OK) == 0) return;
    throw Error("cannot write {}: {}", path, describe_errno(errno));
}

void write_output_file(const std::string& path, std::string_view text) {
    std::ofstream file(path);
    file << text;
    file.close();
    if (!file) throw Error("cannot write {}: {}", path, describe_errno(errno));
}

}  // namespace yuba::cli
