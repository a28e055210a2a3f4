#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace burro::cluster {

using Bytes = std::vector<std::byte>;

// Every message starts at rank 0, passes each rank in turn, and comes back.
enum class Kind : int32_t { load, unload, work, failure, stop, heartbeat };

// Plain data in this machine's own form: all ranks run the same version.
class MessageWriter {
 public:
  explicit MessageWriter(Kind kind) { put(kind); }

  void put_bytes(std::span<const std::byte> bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  template <class Plain>
  void put(const Plain& value) {
    put_bytes(bytes_of(value));
  }

  template <class List>
  void put_list(const List& list) {
    put(std::ssize(list));
    put_bytes(std::as_bytes(std::span(list)));
  }

  Bytes take() { return std::move(bytes_); }

 private:
  Bytes bytes_;
};

class MessageReader {
 public:
  explicit MessageReader(std::span<const std::byte> bytes) : rest_(bytes), kind_(get<Kind>()) {}

  Kind kind() const { return kind_; }

  void get_bytes(std::span<std::byte> target) {
    check_has(target.size());
    std::copy_n(rest_.begin(), target.size(), target.begin());
    rest_ = rest_.subspan(target.size());
  }

  template <class Plain>
  Plain get() {
    Plain value{};
    get_bytes(std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  template <class List>
  List get_list() {
    const auto count = get<size_t>();
    check_has(count);
    List list(count, typename List::value_type{});
    get_bytes(std::as_writable_bytes(std::span(list)));
    return list;
  }

 private:
  void check_has(size_t bytes) const {
    if (bytes > rest_.size()) {
      fail("a message from another rank is cut short");
    }
  }

  std::span<const std::byte> rest_;
  Kind kind_;
};

inline Bytes failure_message(const std::string& text) {
  MessageWriter message(Kind::failure);
  message.put_list(text);
  return message.take();
}

}  // namespace burro::cluster
