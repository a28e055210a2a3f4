#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "cluster/message.hpp"

namespace burro::cluster {

// This process's place among the ranks. One thread at a time may use it.
class Link {
 public:
  virtual ~Link() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // Every rank gives as many bytes, and gets them all in order.
  virtual Bytes gather(std::span<const std::byte> own) = 0;

  // To the next rank, and from the one before. Neither waits.
  virtual void send(Bytes message) = 0;
  virtual std::optional<Bytes> poll() = 0;

  // Whether a message is on its way in or out, which only `poll` moves on.
  virtual bool is_busy() const = 0;

  // Waits for all ranks to do the same. Without it, the end of this process ends them all.
  virtual void close() = 0;
};

// Fails unless Open MPI is there and has started this process.
std::unique_ptr<Link> join_mpi();

}  // namespace burro::cluster
