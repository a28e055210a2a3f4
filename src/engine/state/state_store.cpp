#include "engine/state/state_store.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace burro {
namespace {

constexpr std::array all_kinds{StateKind::page, StateKind::window_page, StateKind::slot};

StateId take_last(std::vector<StateId>& ids) {
  const StateId id = ids.back();
  ids.pop_back();
  return id;
}

}  // namespace

Piece::Piece(const Piece& other) : store_(other.store_), kind_(other.kind_), id_(other.id_) {
  if (store_ != nullptr) {
    ++store_->pool(kind_).shares[id_];
  }
}

Piece::Piece(Piece&& other) noexcept
    : store_(std::exchange(other.store_, nullptr)),
      kind_(other.kind_),
      id_(std::exchange(other.id_, no_state)) {}

Piece& Piece::operator=(Piece other) noexcept {
  std::swap(store_, other.store_);
  std::swap(kind_, other.kind_);
  std::swap(id_, other.id_);
  return *this;
}

Piece::~Piece() {
  if (store_ != nullptr && --store_->pool(kind_).shares[id_] == 0) {
    store_->pool(kind_).spare.push_back(id_);
  }
}

bool Piece::is_shared() const {
  return store_ != nullptr && store_->pool(kind_).shares[id_] > 1;
}

std::span<std::byte> Piece::memory() const {
  return store_->plan_.memory(kind_, id_);
}

int64_t Piece::own_bytes() const {
  return store_ == nullptr || is_shared() ? 0 : store_->sizes_.bytes(kind_);
}

StateStore::StateStore(Plan& plan, MemoryLedger& ledger)
    : plan_(plan), ledger_(ledger), sizes_(plan.state_sizes()) {
  ledger_.add(*this, MemoryLedger::Worth::spare);
}

StateStore::~StateStore() {
  ledger_.charge_state(-reclaimable_bytes());
  ledger_.remove(*this);
}

int64_t StateStore::taken(StateKind kind) const {
  const Pool& pieces = pool(kind);
  return std::ssize(pieces.shares) - std::ssize(pieces.spare) - std::ssize(pieces.released);
}

Piece StateStore::take(StateKind kind) {
  while (!provide_spare(kind)) {
    if (!ledger_.reclaim_some()) {
      return {};
    }
  }
  const StateId id = take_last(pool(kind).spare);
  pool(kind).shares[id] = 1;
  return {*this, kind, id};
}

bool StateStore::make_writable(StateKind kind, Piece& piece) {
  if (piece && !piece.is_shared()) {
    return true;
  }
  Piece fresh = take(kind);
  if (!fresh) {
    // Looking for room may have evicted the other owner.
    return piece && !piece.is_shared();
  }
  if (piece) {
    plan_.copy(kind, piece.id(), fresh.id());
  }
  piece = std::move(fresh);
  return true;
}

bool StateStore::provide_spare(StateKind kind) {
  Pool& pieces = pool(kind);
  if (!pieces.spare.empty()) {
    return true;
  }
  const int64_t bytes = sizes_.bytes(kind);
  if (taken(kind) == plan_.capacity(kind) || (bytes > 0 && bytes > ledger_.free_bytes())) {
    return false;
  }
  if (pieces.released.empty()) {
    // A piece comes back in a destructor, which cannot ask for memory.
    const size_t room = std::bit_ceil(pieces.shares.size() + 1);
    pieces.shares.reserve(room);
    pieces.spare.reserve(room);
    pieces.released.reserve(room);
    pieces.released.push_back(static_cast<StateId>(pieces.shares.size()));
    pieces.shares.push_back(0);
  }
  ledger_.charge_state(bytes);
  pieces.spare.push_back(take_last(pieces.released));
  return true;
}

int64_t StateStore::reclaimable_bytes() const {
  int64_t bytes = 0;
  for (const StateKind kind : all_kinds) {
    bytes += std::ssize(pool(kind).spare) * sizes_.bytes(kind);
  }
  return bytes;
}

bool StateStore::reclaim_some() {
  for (const StateKind kind : all_kinds) {
    if (Pool& pieces = pool(kind); !pieces.spare.empty()) {
      pieces.released.push_back(take_last(pieces.spare));
      plan_.release(kind, pieces.released.back());
      ledger_.charge_state(-sizes_.bytes(kind));
      return true;
    }
  }
  return false;
}

}  // namespace burro
