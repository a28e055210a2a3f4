#include "server/failure.hpp"

#include <new>
#include <nlohmann/json.hpp>

#include "api/requests/invalid_field.hpp"
#include "api/requests/json_field.hpp"
#include "api/service/service.hpp"
#include "base/log.hpp"
#include "base/outage.hpp"

namespace burro::server {

Failure describe_failure(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const HttpError& error) {
    return {error.status, error.what()};
  } catch (const UnknownModel& error) {
    return {.status = 404, .message = error.what(), .field = "model", .is_unknown_model = true};
  } catch (const InvalidField& error) {
    return {.status = 400, .message = error.what(), .field = error.field};
  } catch (const Outage& error) {
    return {503, error.what()};
  } catch (const ContextOverflow& error) {
    return {.status = 400,
            .message = error.what(),
            .prompt_tokens = error.tokens,
            .context = error.context};
  } catch (const QueueFull& error) {
    return {429, error.what()};
  } catch (const Error& error) {
    return {400, error.what()};
  } catch (const Json::exception& error) {
    return {400, fmt::format("the request has a value of the wrong kind: {}", error.what())};
  } catch (const std::bad_alloc&) {
    return {503, "out of memory"};
  } catch (const std::exception& error) {
    log::warn("a request failed unexpectedly: {}", error.what());
    return {500, error.what()};
  }
}

}  // namespace burro::server
