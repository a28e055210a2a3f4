#include <algorithm>
#include <deque>
#include <nlohmann/json.hpp>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/error.hpp"
#include "base/text_file.hpp"
#include "formats/json.hpp"
#include "text/grammar/schema/scalars.hpp"

namespace burro {
namespace grammar {
namespace {

constexpr size_t max_schema_bytes = size_t{16} << 20;
constexpr int64_t steps_per_rule = 8;

using Names = std::vector<std::string_view>;

// Each alternative becomes one rule, which is what ends a recursion.
class Compiler {
 public:
  Compiler(const Json& root, std::string_view origin, Strictness strictness)
      : root_(root), document_(root, origin, strictness) {}

  Grammar compile() {
    const Grammar start = value({&root_});
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const auto& [alternative, rule] = *waiting_.front();
      Rules::define(rule, body_of(alternative));
    }
    Grammar whole = rules_.finish(start);
    if (!whole->is_possible) {
      document_.reject(cause_of_impossibility(whole), "no value can satisfy this schema");
    }
    return whole;
  }

 private:
  using RuleTable = std::map<Alternative, Grammar>;

  Grammar value(const Schemas& schemas) {
    std::vector<Grammar> options;
    for (Alternative& alternative : document_.alternatives(schemas)) {
      document_.spend(steps_per_rule);
      auto entry = table_.find(alternative);
      if (entry == table_.end()) {
        entry = table_.emplace(std::move(alternative), rules_.declare()).first;
        waiting_.push_back(entry);
      }
      options.push_back(entry->second);
    }
    return choice(std::move(options));
  }

  Grammar body_of(const Alternative& alternative) {
    const Constraints all = constraints_of(document_, alternative.parts);

    // Who lists properties wants an object, even without saying so.
    const bool is_untyped = (all.types | type::fraction) == type::any && !all.values;
    const Types types = is_untyped && all.described != 0 ? all.types & all.described : all.types;
    check_exclusive(alternative, types);
    if (all.values) {
      return scalars_.listed(all, types);
    }
    std::vector<Grammar> options;
    const auto offer = [&](Types wanted, const auto& build) {
      if ((types & wanted) != 0) {
        options.push_back(build());
      }
    };
    offer(type::null, [] { return literal("null"); });
    offer(type::boolean, [] { return choice({literal("true"), literal("false")}); });
    offer(type::number, [&] { return scalars_.number(all); });
    offer(type::string, [&] { return scalars_.string(all); });
    offer(type::array, [&] { return array(all); });
    offer(type::object, [&] { return object(all); });
    return choice(std::move(options));
  }

  void check_exclusive(const Alternative& alternative, Types types) {
    for (const auto& [list, chosen] : alternative.exclusive) {
      for (const Json& rival : *list) {
        Schemas both = alternative.parts;
        both.push_back(&rival);
        if (&rival != chosen && !is_contradictory(document_, both, types)) {
          document_.reject(*list,
                           "a value may satisfy two branches; use anyOf, or give them a required "
                           "property with different constants");
        }
      }
    }
  }

  // The values of one keyword in all parts.
  Schemas collect(const Constraints& all, std::string_view keyword) {
    Schemas found;
    for (const Json* part : all.parts) {
      if (const Json* member = document_.member(part, keyword)) {
        found.push_back(member);
      }
    }
    return found;
  }

  // Before draft 2020, a list in items had the role of prefixItems, and additionalItems of items.
  Schemas schemas_of_item(const Constraints& all, int64_t index, bool& is_in_prefix) {
    Schemas schemas;
    for (const Json* part : all.parts) {
      const Json* prefix = document_.member(part, "prefixItems");
      const Json* rest = document_.member(part, "items");
      if (rest != nullptr && rest->is_array()) {
        prefix = std::exchange(rest, document_.member(part, "additionalItems"));
      }
      if (prefix != nullptr && prefix->is_array() && index < std::ssize(*prefix)) {
        is_in_prefix = true;
        schemas.push_back(&(*prefix)[index]);
      } else if (rest != nullptr) {
        schemas.push_back(rest);
      }
    }
    return schemas;
  }

  Grammar array(const Constraints& all) {
    const auto [min, max] = all.items;
    if (all.unique_items != nullptr && max > 1) {
      document_.refuse(*all.unique_items, "this keyword cannot be enforced; remove it");
    }
    std::vector<Grammar> items;  // the last one stands for all further ones
    for (bool is_in_prefix = true; is_in_prefix;) {
      is_in_prefix = false;
      items.push_back(value(schemas_of_item(all, std::ssize(items), is_in_prefix)));
    }
    const int64_t count = std::min(std::ssize(items), max);
    Grammar rest = repeat(sequence({comma_, items.back()}), std::max<int64_t>(min - count, 0),
                          max == unbounded ? max : max - count);
    for (int64_t index = count - 1; index >= 0; --index) {
      rest = sequence({index == 0 ? whitespace() : comma_, items[index], rest});
      rest = rules_.add(index < min ? rest : optional(rest));
    }
    return sequence({literal("["), rest, whitespace(), literal("]")});
  }

  Names declared_names(const Constraints& all) {
    Names names;
    for (const Json* properties : collect(all, "properties")) {
      if (properties->is_object()) {
        for (const auto& member : properties->get_ref<const Json::object_t&>()) {
          names.emplace_back(member.first);
        }
      }
    }
    names.insert(names.end(), all.required.begin(), all.required.end());
    std::unordered_set<std::string_view> seen;
    Names distinct;
    std::copy_if(names.begin(), names.end(), std::back_inserter(distinct),
                 [&](std::string_view name) { return seen.insert(name).second; });
    return distinct;
  }

  Grammar key(const Constraints& all, const Names& excluded,
              std::optional<Quotation> pattern = {}) {
    std::vector<Grammar> options;
    for (const Alternative& alternative : document_.alternatives(collect(all, "propertyNames"))) {
      check_exclusive(alternative, type::string);
      Constraints name = constraints_of(document_, alternative.parts);
      name.parts = all.parts;  // the place that an error names
      if (pattern) {
        name.patterns.push_back(*pattern);
        name.described |= type::string;
      }
      if ((name.types & type::string) != 0) {
        options.push_back(name.values ? scalars_.listed(name, type::string, excluded)
                                      : scalars_.string(name, excluded));
      }
    }
    return choice(std::move(options));
  }

  // A property with none of the declared names.
  Grammar further_member(const Constraints& all, const Names& declared) {
    const Schemas additional = collect(all, "additionalProperties");
    for (const Json* patterns : collect(all, "patternProperties")) {
      if (patterns->is_object() && patterns->size() == 1 && declared.empty() &&
          all.parts.size() == 1) {
        const Quotation pattern{patterns->begin().key(), patterns};
        return sequence({key(all, {}, pattern), colon_, value({&patterns->front()})});
      }
      document_.refuse(*patterns, "it can be enforced only with one pattern and no named property");
      return sequence({key(all, declared), colon_, value({})});
    }
    const bool is_unasked = additional.empty() && !collect(all, "properties").empty() &&
                            !declared.empty() && all.properties.min <= std::ssize(declared);
    const auto forbids = [](const Json* schema) { return *schema == false; };
    if (is_unasked || std::any_of(additional.begin(), additional.end(), forbids)) {
      return nothing();
    }
    return sequence({key(all, declared), colon_, value(additional)});
  }

  // How many further members there may be, whichever optional ones are present.
  int64_t room_for_further(const Constraints& all, int64_t declared, int64_t required) {
    const auto [min, max] = all.properties;
    if (min > std::max<int64_t>(required, 1)) {
      document_.refuse(*collect(all, "minProperties").front(),
                       "above 1 it can be enforced only if as many properties are required");
    }
    if (max < declared) {
      document_.refuse(*collect(all, "maxProperties").front(),
                       "it can be enforced only if it leaves room for all named properties");
    }
    return max == unbounded ? max : std::max<int64_t>(max - declared, 0);
  }

  // The declared properties come first and in their order, so no key can occur twice among them.
  Grammar object(const Constraints& all) {
    const Names names = declared_names(all);
    const std::set<std::string_view> required(all.required.begin(), all.required.end());
    const int64_t room = room_for_further(all, std::ssize(names), std::ssize(required));
    const Grammar further = further_member(all, names);
    const bool checks_names = !collect(all, "propertyNames").empty();
    const Grammar any_key = checks_names ? key(all, {}) : nothing();

    // From the last name back: the members that may come next, and what may follow a member. Names
    // share their opening quote, or every length of whitespace before it would visit them all.
    const Grammar unnamed = sequence(
        {further, repeat(sequence({comma_, further}), 0, room == unbounded ? room : room - 1)});
    const Grammar quote = literal("\"");
    Grammar named = nothing();
    Grammar next = unnamed;
    bool may_end = true;
    for (size_t index = names.size(); index-- > 0;) {
      const std::string_view name = names[index];
      const Grammar more = sequence({comma_, next});
      const std::string text = Json(name).dump();
      const Grammar member =
          sequence({!checks_names || any_key.matches(text) ? literal(text.substr(1)) : nothing(),
                    colon_, value(schemas_of_property(document_, all.parts, name)),
                    may_end ? optional(more) : more});
      may_end = may_end && !required.contains(name);
      named = rules_.add(required.contains(name) ? member : choice({member, named}));
      next = sequence({quote, named});
      next = may_end ? choice({next, unnamed}) : next;
    }
    const Grammar members = sequence({whitespace(), next});
    const bool may_be_empty = may_end && all.properties.min == 0;
    return sequence(
        {literal("{"), may_be_empty ? optional(members) : members, whitespace(), literal("}")});
  }

  // The innermost schema on a way through impossible expressions. Of a choice it takes the last
  // part, which passes over optional properties.
  const Json& cause_of_impossibility(const Grammar& whole) const {
    std::map<const Expression*, const Json*> places;
    for (const auto& [alternative, rule] : table_) {
      if (!alternative.parts.empty()) {
        places[rule.get()] = alternative.parts.back();
      }
    }
    const Json* cause = &root_;
    std::set<const Expression*> seen;
    for (const Expression* next = whole.get(); seen.insert(next).second;) {
      cause = places.contains(next) ? places.at(next) : cause;
      const Expression& outer = *next;
      for (const Grammar& part : outer.parts) {
        if (!part->is_possible && (next == &outer || outer.kind == Expression::Kind::choice)) {
          next = part.get();
        }
      }
    }
    return *cause;
  }

  const Json& root_;
  SchemaDocument document_;
  Scalars scalars_{document_};
  Rules rules_;
  RuleTable table_;
  std::deque<RuleTable::const_iterator> waiting_;
  Grammar comma_ = sequence({literal(","), whitespace()});
  Grammar colon_ = sequence({literal(":"), optional(literal(" "))});
};

}  // namespace
}  // namespace grammar

Grammar json_schema_grammar(std::string_view schema_json, std::string_view origin,
                            Strictness strictness) {
  if (schema_json.size() > grammar::max_schema_bytes) {
    fail("{} is larger than the limit of {} bytes", origin, grammar::max_schema_bytes);
  }
  const grammar::Json schema = parse_json(decode_text(std::string(schema_json)), origin);
  return grammar::Compiler(schema, origin, strictness).compile();
}

Grammar json_grammar() {
  static const Grammar any_object = json_schema_grammar(R"({"type": "object"})", "JSON");
  return any_object;
}

}  // namespace burro
