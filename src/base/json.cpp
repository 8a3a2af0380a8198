#include "base/json.h"

#include <limits>

#include "base/text.h"

namespace trainingjob {
namespace {

template <class Value>
const Value& valueOrEmpty(const Json& json) {
  static const Value empty;
  const auto* value = json.get_ptr<const Value*>();
  return value != nullptr ? *value : empty;
}

}  // namespace

Json parseJson(std::string_view text) {
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return nullptr;
  return json;
}

std::string dumpJson(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

const Json& child(const Json& object, std::string_view key) {
  static const Json null;
  const auto found = object.find(key);
  return found != object.end() ? *found : null;
}

const std::string& asText(const Json& json) { return valueOrEmpty<std::string>(json); }
const Json::array_t& asArray(const Json& json) { return valueOrEmpty<Json::array_t>(json); }
const Json::object_t& asObject(const Json& json) { return valueOrEmpty<Json::object_t>(json); }

std::optional<std::int64_t> asInteger(const Json& json) {
  if (!json.is_number_integer()) return std::nullopt;
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > std::numeric_limits<std::int64_t>::max()) {
    return std::nullopt;
  }
  return json.get<std::int64_t>();
}

std::optional<Time> asTime(const Json& json) { return parseTime(asText(json)); }

std::uint64_t resourceVersionOf(const Json& object) {
  return parseNumber<std::uint64_t>(asText(child(object, "metadata", "resourceVersion"))).value_or(0);
}

}  // namespace trainingjob
