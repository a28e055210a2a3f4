#pragma once

#include <burro/burro.h>

#include <memory>
#include <mutex>
#include <set>

#include "api/service/service.hpp"

namespace burro::library {

// Stays loaded for as long as its handle or one of its streams lives.
class LoadedModel {
 public:
  LoadedModel(std::string_view name, std::shared_ptr<Service> service);
  LoadedModel(const LoadedModel&) = delete;
  LoadedModel& operator=(const LoadedModel&) = delete;
  ~LoadedModel();

  Service& service() const { return *service_; }

  // As what it is made for, or for another purpose.
  const std::shared_ptr<ServedModel>& served() const { return served_; }
  std::shared_ptr<ServedModel> served_for(ModelOutput output);

 private:
  std::shared_ptr<Service> service_;
  hub::StoredModel stored_;
  std::mutex mutex_;
  std::set<std::shared_ptr<ServedModel>> opened_;
  std::shared_ptr<ServedModel> served_;
};

// No wait of the library's is given up.
inline constexpr auto keep_waiting = [] {};

}  // namespace burro::library

struct burro_model {
  std::shared_ptr<burro::library::LoadedModel> loaded;
};
