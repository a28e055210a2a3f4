#include "cli/common/profile_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <vector>

namespace burro::cli {
namespace {

constexpr double giga = 1e9;

Profile report_rows(const Rate& rate) {
  Profile rows = rate.profile;
  std::erase_if(rows, [](const OpProfile& op) { return op.calls == 0; });
  std::ranges::sort(rows, std::greater(), &OpProfile::seconds);
  OpProfile rest{.name = "sampling and the rest", .seconds = rate.seconds};
  OpProfile total{.name = "total", .seconds = rate.seconds};
  for (const OpProfile& op : rows) {
    rest.seconds -= op.seconds;
    total.calls += op.calls;
    total.work += op.work;
  }
  rows.push_back(rest);
  rows.push_back(total);
  return rows;
}

std::string rate_cell(double amount, double seconds) {
  return amount > 0 ? fmt::format("{:.1f}", amount / seconds / giga) : "-";
}

}  // namespace

std::string ceilings_text(const cpu::Ceilings& ceilings) {
  return fmt::format("ceilings         {:.1f} GB/s, {:.0f} GMAC/s in 8 bits, {:.0f} in float32\n",
                     ceilings.bytes / giga, ceilings.integer_products / giga,
                     ceilings.float_products / giga);
}

std::string ceilings_json(const cpu::Ceilings& ceilings) {
  return fmt::format(R"({{"gb_s": {}, "int8_gmac_s": {}, "float_gmac_s": {}}})",
                     ceilings.bytes / giga, ceilings.integer_products / giga,
                     ceilings.float_products / giga);
}

std::string profile_text(std::string_view phase, const Rate& rate) {
  std::string text = fmt::format("\n{:>9}{:>7}{:>8}{:>7}{:>8}  op in {}\n", "ms", "share", "calls",
                                 "GB/s", "GMAC/s", phase);
  for (const OpProfile& op : report_rows(rate)) {
    text +=
        fmt::format("{:>9.1f}{:>6.1f}%{:>8}{:>7}{:>8}  {}\n", 1000 * op.seconds,
                    100 * op.seconds / rate.seconds, op.calls, rate_cell(op.work.bytes, op.seconds),
                    rate_cell(op.work.products, op.seconds), op.name);
  }
  return text;
}

std::string profile_json(const Rate& rate) {
  std::vector<std::string> rows;
  for (const OpProfile& op : report_rows(rate)) {
    rows.push_back(
        fmt::format(R"({{"op": "{}", "calls": {}, "seconds": {}, "bytes": {}, "products": {}}})",
                    op.name, op.calls, op.seconds, op.work.bytes, op.work.products));
  }
  return fmt::format("[{}]", fmt::join(rows, ", "));
}

}  // namespace burro::cli
