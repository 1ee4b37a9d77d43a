#pragma once

#include <functional>
#include <thread>

namespace yuba::host {

// Starts a thread that takes none of the application's signals.
std::thread start_background_thread(std::function<void()> body);

}  // namespace yuba::host
