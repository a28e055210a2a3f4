#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The values of options, from their text. A bad one throws a UsageError that says what is allowed.
namespace burro::cli {

int64_t parse_integer(std::string_view text, int64_t low, int64_t high);
double parse_number(const std::string& text, double low, double high);
bool parse_boolean(std::string_view text);

// "512M", "1.5GB"
int64_t parse_size(const std::string& text, bool allows_zero = false);

// "25%" or "0.25": from 0 to below 1.
double parse_share(const std::string& text);

std::string_view trimmed(std::string_view text, std::string_view unwanted = " \t");

// What lies between the commas, trimmed. An empty text has one empty item.
std::vector<std::string_view> split_items(std::string_view text);

// Each of a list such as "-t,--threads".
std::vector<std::string> split_names(std::string_view names);

}  // namespace burro::cli
