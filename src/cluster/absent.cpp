#include "cluster/link.hpp"

namespace burro::cluster {

std::unique_ptr<Link> join_mpi() {
  fail("this burro was built without Open MPI; build it again with libopenmpi-dev installed");
}

}  // namespace burro::cluster
