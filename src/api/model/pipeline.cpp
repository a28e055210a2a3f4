#include "api/model/pipeline.hpp"

#include <cstdlib>
#include <utility>

#include "base/environment.hpp"
#include "cluster/agreement.hpp"
#include "cluster/pipeline.hpp"
#include "cluster/worker.hpp"

namespace burro {
namespace {

void check_can_be_cut(const Model& model, const ModelOptions& options) {
  if (model.description().kind != ModelKind::decoder || !model.checkpoint().network.empty()) {
    fail("--pipeline is for GGUF files and folders of models that continue text");
  }
  if (options.mapped || options.host->device) {
    fail("--pipeline cannot go with --mapped or a GPU");
  }
}

// Ranks on one machine all see its whole memory. --memory is each one's own.
int64_t room_of(const Host& host, const ModelOptions& options) {
  const int neighbours = std::atoi(variable({"OMPI_COMM_WORLD_LOCAL_SIZE"}).value_or("1").c_str());
  return host.ledger.state_room() / (options.resources.memory_bytes ? 1 : std::max(neighbours, 1));
}

}  // namespace

bool lead_pipeline(std::string_view name, ModelOptions& options) {
  options.host = std::make_shared<Host>(options.resources);
  Host& host = *options.host;
  const Model model(name, options);
  check_can_be_cut(model, options);
  std::unique_ptr<cluster::Link> link = cluster::join_mpi();
  const Graph& graph = model.description().graph;
  std::vector<int64_t> rooms = cluster::agree(*link, graph, room_of(host, options));
  if (link->size() == 1) {
    link->close();
    return true;
  }
  if (link->rank() > 0) {
    cluster::Ring ring(std::move(link));
    cluster::work_for(ring, *host.backend, graph);
    return false;
  }
  options.pipeline = std::make_shared<cluster::Pipeline>(
      std::move(link), *host.backend, host.ledger.state_room(), std::move(rooms));
  return true;
}

}  // namespace burro
