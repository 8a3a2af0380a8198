#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/times.h"

// Readers for JSON that others wrote. None throws: what is absent, null or of another type reads as empty.
namespace trainingjob {

using Json = nlohmann::json;

// Null when the text is not JSON.
Json parseJson(std::string_view text);
// Replaces invalid UTF-8, where Json::dump would throw.
std::string dumpJson(const Json& json);

const Json& child(const Json& object, std::string_view key);
template <class... Keys>
const Json& child(const Json& object, std::string_view key, std::string_view next, const Keys&... rest) {
  return child(child(object, key), next, rest...);
}

const std::string& asText(const Json& json);
const Json::array_t& asArray(const Json& json);
const Json::object_t& asObject(const Json& json);
std::optional<std::int64_t> asInteger(const Json& json);
std::optional<Time> asTime(const Json& json);

// Of a Kubernetes object or list. Those of one resource type only grow, so they order what is known of it.
std::uint64_t resourceVersionOf(const Json& object);

}  // namespace trainingjob
