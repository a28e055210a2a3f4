#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/service/served_model.hpp"

// Fill in the middle: the prompt from which a code model writes what lies between two texts.
namespace burro {

// Another file that the model should know of.
struct InfillFile {
  std::string name;
  std::string text;
};

// Whether its vocabulary has the tokens for it.
bool can_infill(ServedModel& model);

// Fails if it cannot.
std::vector<Token> infill_prompt(ServedModel& model, std::string_view prefix,
                                 std::string_view suffix, std::span<const InfillFile> others = {});

// The spellings of the tokens with which a model that has filled the gap goes on to something else.
// Add them to the stop strings.
std::vector<std::string> infill_stops(ServedModel& model);

}  // namespace burro
