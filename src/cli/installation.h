#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

namespace yuba::cli {

// The face of the engine that carries point-to-point messages.
enum class Via { pml, provider };

// Of this command, which is the same on every host.
std::filesystem::path own_path();

// Where the plugins are that were installed with this command.
std::filesystem::path component_folder();
std::filesystem::path provider_folder();

std::filesystem::path messaging_plugin(Via via);
std::filesystem::path collective_plugin();
std::filesystem::path topology_plugin();
std::filesystem::path window_plugin();

// A sentence for each of the plugins that is missing or would not load.
std::vector<std::string> plugin_problems(std::span<const std::filesystem::path> plugins);

}  // namespace yuba::cli
