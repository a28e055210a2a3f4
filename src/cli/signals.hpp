#pragma once

#include <atomic>

namespace burro::cli {

// A signal that ends the program first removes its unfinished files, a closed pipe ends it
// quietly, and the file size limit becomes an ordinary write error.
void handle_signals();

// From now on Ctrl-C sets the returned flag, and interrupts a read, instead of ending the program.
std::atomic<bool>& catch_interrupts();

}  // namespace burro::cli
