#include "hub/answers.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "base/error.hpp"
#include "base/letters.hpp"

namespace burro::hub {
namespace {

constexpr size_t longest_remark = 400;

std::string without(std::string text, std::string_view marks) {
  std::erase_if(text, [&](char letter) { return marks.find(letter) != std::string_view::npos; });
  return text;
}

// The hub's own words, which alone tell of a disabled repository or a spent allowance.
std::string remark_of(const Response& response) {
  std::string remark = response.header("x-error-message").substr(0, longest_remark);
  std::erase_if(remark, [](unsigned char letter) { return letter < ' ' || letter > '~'; });
  return remark.empty() ? "" : fmt::format(" (it says \"{}\")", remark);
}

// The hub does not tell strangers whether a repository exists.
std::string explain_absence(long status, const Settings& settings, const std::string& subject) {
  return fmt::format("{} is not on the hub, or is private (HTTP {}); check the name, {}", subject,
                     status,
                     settings.token.empty() ? "or set HF_TOKEN" : "and that HF_TOKEN may read it");
}

std::string explain_status(const Response& response, const Settings& settings,
                           const std::string& subject) {
  switch (response.status) {
    case unauthorized:
      return settings.token.empty() ? explain_absence(response.status, settings, subject)
                                    : fmt::format(
                                          "the hub refused the token for {} (HTTP 401){}; check "
                                          "the name, and HF_TOKEN or the token file",
                                          subject, remark_of(response));
    case forbidden:
      return fmt::format(
          "{} denies access to {} (HTTP 403){}; check the name, and that HF_TOKEN may read it",
          settings.endpoint, subject, remark_of(response));
    case not_found:
      return fmt::format("{} is not on the hub (HTTP 404); check the name", subject);
    default:
      return fmt::format("{} answered HTTP {} for {}{}", settings.endpoint, response.status,
                         subject, remark_of(response));
  }
}

// `parameters` follow a link's address, as in `; title="Two"; rel="next last",`.
bool leads_to_next_page(const std::string& parameters) {
  std::istringstream list(in_lower_case(without(parameters, "\",")));
  for (std::string parameter; std::getline(list, parameter, ';');) {
    if (without(parameter, " \t").starts_with("rel=")) {
      const std::string relations = fmt::format(" {} ", parameter.substr(parameter.find('=') + 1));
      return relations.find(" next ") != std::string::npos;
    }
  }
  return false;
}

}  // namespace

bool succeeded(const Response& response) {
  return response.outcome == Response::Outcome::answered &&
         (response.status == whole_content || response.status == partial_content);
}

bool is_refusal(const Response& response) {
  return response.outcome == Response::Outcome::answered && response.status != request_timeout &&
         response.status != too_many_requests && response.status < first_server_error;
}

std::string explain_refusal(const Response& response, const Settings& settings,
                            const std::string& repository, const std::string& subject) {
  const std::string code = response.header("x-error-code");
  if (code == "GatedRepo") {
    return fmt::format(
        "{0} is gated{1}; ask for access at {2}/{0} and set HF_TOKEN to a token that has it",
        repository, remark_of(response), settings.endpoint);
  }
  if (code == "RepoNotFound") {
    return explain_absence(response.status, settings, repository);
  }
  if (code == "RevisionNotFound") {
    return fmt::format("{} has no main branch, or it has just been rewritten; check {}/{}",
                       repository, settings.endpoint, repository);
  }
  return explain_status(response, settings, subject);
}

// RateLimit reads `"api";r=0;t=55`: no requests remain until that many seconds have passed.
std::chrono::seconds requested_pause(const Response& response) {
  constexpr std::string_view spent = ";r=0;t=";
  const std::string limits = without(response.header("ratelimit"), " \t");
  const size_t place = limits.find(spent);
  uint32_t seconds = 0;
  if (response.status == too_many_requests && place != std::string::npos) {
    std::from_chars(limits.data() + place + spent.size(), limits.data() + limits.size(), seconds);
  }
  return std::max(std::chrono::seconds(seconds), response.retry_after);
}

std::string next_page_query(const Response& response) {
  std::istringstream links(response.header("link"));
  for (std::string link; std::getline(links, link, '<');) {
    const size_t end = link.find('>');
    if (end == std::string::npos || !leads_to_next_page(link.substr(end + 1))) {
      continue;
    }
    const size_t start = link.find('?');
    if (start > end) {
      fail("the hub's link to the rest of its list of files has no query; check HF_ENDPOINT");
    }
    return link.substr(start, end - start);
  }
  return "";
}

}  // namespace burro::hub
