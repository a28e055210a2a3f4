#pragma once

#include <memory>
#include <optional>

#include "api/requests/json_field.hpp"
#include "api/service/service.hpp"

namespace burro::server::ollama {

// A request's "keep_alive": seconds, or a text such as "1h30m". A negative time is for ever.
class KeepAliveWish {
 public:
  explicit KeepAliveWish(const JsonField& request);

  bool is_zero() const { return is_given_ && time_ == std::chrono::milliseconds(0); }

  // Once the model is loaded.
  void apply(Service& service, const std::shared_ptr<ServedModel>& model) const;

 private:
  bool is_given_;
  KeepAlive time_;
};

}  // namespace burro::server::ollama
