#pragma once

#include "text/template/jinja/objects.hpp"

namespace burro::jinja {

// The functions that every template sees, by name.
Dict make_globals(Namespaces& namespaces);

}  // namespace burro::jinja
