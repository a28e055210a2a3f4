#include "cli/arguments/server_options.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/environment.hpp"
#include "base/text_file.hpp"
#include "cli/arguments/server_address.hpp"
#include "cli/terminal/input.hpp"

namespace burro::cli {
namespace {

// In the order of GGUF's pooling_type, which counts from 1.
constexpr std::array<std::string_view, 4> poolings{"mean", "cls", "last", "rank"};

void add_items(std::vector<std::string>& list, std::string_view text) {
  for (const std::string_view item : split_items(text)) {
    if (item.empty()) {
      throw UsageError("a value is empty");
    }
    list.emplace_back(item);
  }
}

auto list_in(std::vector<std::string>& list) {
  return [&list](const std::string& text) { add_items(list, text); };
}

KeepAlive parse_duration(const std::string& text) {
  const std::optional<double> seconds = parse_seconds(text);
  if (!seconds) {
    throw UsageError(fmt::format("'{}' is not a time such as 90s, 5m or 1h30m", text));
  }
  return keep_alive_for(*seconds);
}

std::string parse_reasoning_field(const std::string& name) {
  if (name != "reasoning_content" && name != "reasoning") {
    throw UsageError(fmt::format("'{}' is not reasoning_content or reasoning", name));
  }
  return name;
}

std::string parse_pooling(const std::string& name) {
  if (std::ranges::count(poolings, name) == 0) {
    throw UsageError(fmt::format("'{}' is not mean, cls, last or rank", name));
  }
  return name;
}

std::string_view pooling_of(Service& service) {
  if (service.open_for_its_purpose("", Naming::exact)->capability() == std::string_view("rerank")) {
    return poolings.back();
  }
  const auto model = service.open("", Naming::exact, ModelOutput::embedding);
  const ModelDescription& description = model->description();
  const int64_t number =
      description.gguf_settings.find<int64_t>(description.architecture + ".pooling_type")
          .value_or(0);
  return number > 0 ? poolings.at(number - 1) : "another";
}

// Once, since it may be a pipe, and at the start, so that a mistake does not wait for a request.
TemplateSource read_checked_template(const std::string& path) {
  TemplateSource source{read_text(path), path};
  if (source.text.empty()) {
    fail("the chat template {} is empty", path);
  }
  [[maybe_unused]] const ChatTemplate parses_it(source);
  return source;
}

}  // namespace

void ServerOptions::add_to(Options& options) {
  options.add({.names = "MODEL",
               .placeholder = "MODEL",
               .help = "Models to load now; requests can also name any in `burro list`",
               .set = [this](const std::string& name) { models_.push_back(name); },
               .repeats = true});
  options.text("--host", "HOST", host_, "The address to listen on (default 127.0.0.1)").variable =
      "BURRO_HOST";
  options.integer("--port", port_, 0, max_port, "The port (default 8080; 0 takes a free one)")
      .variable = "BURRO_PORT";
  add_access_to(options);
  options.add({"-a,--alias", "NAME", "The first model's name, or NAME=MODEL for one more",
               list_in(aliases_)});
  options.add({.names = "--keep-alive",
               .placeholder = "TIME",
               .help = "Unload a model that is idle for this long (default 5m; -1 never)",
               .set = [this](const std::string& text) { keep_alive_ = parse_duration(text); },
               .variable = "BURRO_KEEP_ALIVE"});
  options.number("--heartbeat", heartbeat_seconds_, 0.1, 3600,
                 "The seconds between signs of life in a silent stream (default 5)");
  options.add(
      {"--reasoning-field", "NAME",
       "Where chat completions put it: reasoning_content (default) or reasoning",
       [this](const std::string& name) { reasoning_field_ = parse_reasoning_field(name); }});
  options.add({"--pooling", "NAME", "Check that the model's is this: mean, cls, last or rank",
               [this](const std::string& name) { pooling_ = parse_pooling(name); }});
  options.text("--chat-template-file", "FILE", template_file_,
               "A Jinja template in place of the models'");
}

void ServerOptions::add_access_to(Options& options) {
  options.add({.names = "--api-key",
               .placeholder = "KEY",
               .help = "Ask clients for this key, or one of several",
               .set = list_in(access_.keys),
               .variable = "BURRO_API_KEY"});
  options.text("--api-key-file", "FILE", key_file_, "The same, with a key on each line");
  options.add({.names = "--allow-host",
               .placeholder = "NAME",
               .help = "A name that clients may reach the server by",
               .set = list_in(access_.hosts),
               .variable = "BURRO_ALLOW_HOST"});
  options.add({.names = "--allow-origin",
               .placeholder = "URL",
               .help = "A web page that may use the server",
               .set = list_in(access_.origins),
               .variable = "BURRO_ALLOW_ORIGIN"});
}

std::string ServerOptions::host() const {
  return host_ ? *host_ : default_server_address().host;
}

int ServerOptions::port() const {
  return port_ ? *port_ : static_cast<int>(default_server_address().port);
}

std::string ServerOptions::first_model() const {
  if (models_.empty()) {
    throw UsageError("--pipeline needs a MODEL");
  }
  return hub::obtain_model(models_.front()).path.string();
}

server::Access ServerOptions::access() const {
  server::Access access = access_;
  access.hosts.push_back(host());
  if (const auto origins = variable({"OLLAMA_ORIGINS"}); origins && access.origins.empty()) {
    add_items(access.origins, *origins);
  }
  for (std::string& origin : access.origins) {
    // A browser's address bar shows the slash, but its Origin never has one.
    origin.erase(origin.find_last_not_of('/') + 1);
  }
  if (key_file_) {
    const std::string text = read_text(*key_file_);
    for (const std::string_view line : split_lines(text)) {
      if (const std::string_view key = trimmed(line); !key.empty() && !key.starts_with('#')) {
        access.keys.emplace_back(key);
      }
    }
    if (access.keys.size() == access_.keys.size()) {
      fail("{} holds no key", *key_file_);
    }
  }
  return access;
}

void ServerOptions::apply_to(ServiceOptions& service) const {
  std::optional<KeepAlive> keep_alive = keep_alive_;
  if (const auto text = variable({"OLLAMA_KEEP_ALIVE"}); text && !keep_alive) {
    keep_alive = parse_duration(*text);
  }
  service.keep_alive = keep_alive.value_or(service.keep_alive);
  service.unloads_given_models = keep_alive.has_value();
  service.defaults.reasoning_field = reasoning_field_.value_or(service.defaults.reasoning_field);
  if (template_file_) {
    service.defaults.chat_template = read_checked_template(*template_file_);
  }
  for (const std::string& name : models_) {
    service.models.push_back(hub::obtain_model(name));
  }
  const auto plain = std::ranges::find_if(
      aliases_, [](const std::string& alias) { return alias.find('=') == std::string::npos; });
  if (plain != aliases_.end() && models_.empty()) {
    throw UsageError(fmt::format("--alias {} needs a MODEL to stand for", *plain));
  }
  if (plain != aliases_.end()) {
    service.aliases[std::exchange(service.models.front().name, *plain)] = *plain;
  }
  for (size_t index = 0; index < models_.size(); ++index) {
    const std::string& name = service.models[index].name;
    if (std::ranges::count(service.models, name, &hub::StoredModel::name) > 1) {
      fail("two models are named {}; rename the first with --alias", name);
    }
    service.aliases[models_[index]] = name;
  }
  for (const std::string& alias : aliases_) {
    const size_t equals = alias.find('=');
    service.aliases[alias.substr(0, equals)] =
        equals == std::string::npos ? *plain : alias.substr(equals + 1);
  }
}

void ServerOptions::check_pooling(Service& service) const {
  if (!pooling_) {
    return;
  }
  if (models_.empty()) {
    throw UsageError("--pooling needs a MODEL");
  }
  if (const std::string_view own = pooling_of(service); own != *pooling_) {
    fail("--pooling is {}, but the model's own is {}, and it cannot be changed; leave it out",
         *pooling_, own);
  }
}

}  // namespace burro::cli
