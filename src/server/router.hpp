#pragma once

#include <vector>

#include "server/access.hpp"
#include "server/protocol.hpp"

namespace burro::server {

// Checks a request's access, calls its route, and answers a failure in the protocol's own shape.
class Router {
 public:
  // A stream that is silent for `heartbeat_seconds` gets a sign of life.
  Router(Service& service, Access access, double heartbeat_seconds);

  // Any number of threads may call it at once. It throws only ClientGone.
  void handle(Exchange& exchange) const;

  // For a request that cannot be handled at all.
  void refuse(Exchange& exchange, const Failure& failure) const;

 private:
  const Protocol& protocol_for(const Exchange& exchange) const;
  void dispatch(Call& call, const Protocol& protocol) const;
  static void report(Call& call, const Protocol& protocol, const Failure& failure);

  Service& service_;
  Access access_;
  double heartbeat_seconds_;
  std::vector<Protocol> protocols_;
};

}  // namespace burro::server
