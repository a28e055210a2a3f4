#pragma once

namespace burro {

// Whether standard input is the parent process's own, and so was not set up for this program.
// False where the system does not tell.
bool standard_input_is_inherited();

}  // namespace burro
