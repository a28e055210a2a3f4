#pragma once

#include "cluster/ring.hpp"
#include "graph/backend.hpp"

namespace burro::cluster {

// The life of every rank but 0: it loads and runs the stage that it is told to, until the stop.
void work_for(Ring& ring, Backend& backend, Graph graph);

}  // namespace burro::cluster
