#pragma once

#include "text/template/jinja/syntax.hpp"

namespace burro::jinja {

// Does what jinja2's compiler does to a parsed template:
// - rejects unknown filters and tests, unless under a condition, and `break` outside a loop;
// - notes which special names each macro uses;
// - makes a variable that a scope sets before all else undefined from the scope's start, so that
//   it hides a template variable of that name even from loops and macros that run earlier.
void analyze(Node& root);

}  // namespace burro::jinja
