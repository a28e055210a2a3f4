#include <mpi.h>

#include <deque>
#include <utility>

#include "base/environment.hpp"
#include "cluster/link.hpp"
#include "platform/shared_library.hpp"

namespace burro::cluster {
namespace {

// The header's MPI_COMM_WORLD and MPI_BYTE are the addresses of the last two.
struct Mpi {
  SharedLibrary library{"Open MPI", {"libmpi.so.40", "libmpi.40.dylib"}};

  BURRO_IMPORT(MPI_Allgather);
  BURRO_IMPORT(MPI_Comm_rank);
  BURRO_IMPORT(MPI_Comm_size);
  BURRO_IMPORT(MPI_Finalize);
  BURRO_IMPORT(MPI_Get_count);
  BURRO_IMPORT(MPI_Init_thread);
  BURRO_IMPORT(MPI_Iprobe);
  BURRO_IMPORT(MPI_Irecv);
  BURRO_IMPORT(MPI_Isend);
  BURRO_IMPORT(MPI_Test);

  MPI_Comm world = library.find<MPI_Comm>("ompi_mpi_comm_world");
  MPI_Datatype byte = library.find<MPI_Datatype>("ompi_mpi_byte");
};

// An error inside MPI ends the whole job with MPI's own message, as is its default.
class MpiLink final : public Link {
 public:
  MpiLink() {
    int provided = 0;
    mpi_.MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) {
      fail("this Open MPI was built without threads");
    }
    mpi_.MPI_Comm_rank(mpi_.world, &rank_);
    mpi_.MPI_Comm_size(mpi_.world, &size_);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  Bytes gather(std::span<const std::byte> own) override {
    Bytes all(own.size() * size_);
    const auto count = static_cast<int>(own.size());
    mpi_.MPI_Allgather(own.data(), count, mpi_.byte, all.data(), count, mpi_.byte, mpi_.world);
    return all;
  }

  void send(Bytes message) override {
    Transfer& transfer = outgoing_.emplace_back(Transfer{std::move(message)});
    mpi_.MPI_Isend(transfer.bytes.data(), static_cast<int>(transfer.bytes.size()), mpi_.byte,
                   (rank_ + 1) % size_, 0, mpi_.world, &transfer.request);
  }

  std::optional<Bytes> poll() override {
    while (!outgoing_.empty() && is_done(outgoing_.front())) {
      outgoing_.pop_front();
    }
    if (!incoming_) {
      begin_to_receive();
    }
    if (!incoming_ || !is_done(*incoming_)) {
      return std::nullopt;
    }
    return std::move(std::exchange(incoming_, std::nullopt)->bytes);
  }

  bool is_busy() const override { return !outgoing_.empty() || incoming_; }

  void close() override { mpi_.MPI_Finalize(); }

 private:
  struct Transfer {
    Bytes bytes;
    MPI_Request request = nullptr;
  };

  bool is_done(Transfer& transfer) const {
    int done = 0;
    mpi_.MPI_Test(&transfer.request, &done, MPI_STATUS_IGNORE);
    return done != 0;
  }

  void begin_to_receive() {
    const int source = (rank_ + size_ - 1) % size_;
    int has_come = 0;
    int count = 0;
    MPI_Status status;
    mpi_.MPI_Iprobe(source, 0, mpi_.world, &has_come, &status);
    if (has_come != 0) {
      mpi_.MPI_Get_count(&status, mpi_.byte, &count);
      incoming_ = Transfer{Bytes(count)};
      mpi_.MPI_Irecv(incoming_->bytes.data(), count, mpi_.byte, source, 0, mpi_.world,
                     &incoming_->request);
    }
  }

  Mpi mpi_;
  int rank_ = 0;
  int size_ = 1;
  std::deque<Transfer> outgoing_;
  std::optional<Transfer> incoming_;
};

}  // namespace

std::unique_ptr<Link> join_mpi() {
  if (!variable({"OMPI_COMM_WORLD_SIZE", "PMIX_RANK"})) {
    fail("--pipeline is for several processes; start it as `mpirun -n 2 burro ...`");
  }
  return std::make_unique<MpiLink>();
}

}  // namespace burro::cluster
