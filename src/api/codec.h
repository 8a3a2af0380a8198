#pragma once

#include <concepts>
#include <stdexcept>
#include <type_traits>

#include "api/status.h"
#include "base/json.h"

// Turns structs to and from JSON.
namespace trainingjob::codec {

// Fields lists what a struct has declared with FIELD. A struct whose JSON has another shape specialises it, with a
// `list` that calls field(key, member) for each.
template <class T>
struct Fields {
  static void list(auto& value, auto&& field) { listFieldsAbove(value, field); }
};

template <class T, template <class...> class Template>
inline constexpr bool kIs = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;
template <class T, class... Others>
inline constexpr bool kIsOneOf = (std::same_as<T, Others> || ...);

// An Error's message starts with the path of the field.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class T>
T required(const std::optional<T>& value, std::string_view expected) {
  if (!value) throw Error(": must be " + std::string(expected));
  return *value;
}

// A quantity may be written as a number.
inline std::optional<std::int64_t> asQuantity(const Json& json) {
  return parseQuantity(json.is_number() ? dumpJson(json) : asText(json));
}

template <class T>
void decode(const Json& json, T& value);

// Leaves the value as it is when the key is absent or null.
template <class T>
void decodeField(const Json& object, std::string_view key, T& value) {
  const Json& json = child(object, key);
  if (json.is_null()) return;
  try {
    decode(json, value);
  } catch (const Error& error) {
    throw Error("." + std::string(key) + error.what());
  }
}

template <class T>
void decodeFields(const Json& json, T& value) {
  if (!json.is_object()) throw Error(": must be an object");
  Fields<T>::list(value, [&](std::string_view key, auto& member, auto&&...) { decodeField(json, key, member); });
}

template <class Enum>
Enum decodeEnum(const Json& json) {
  if (const auto value = fromName<Enum>(asText(json))) return *value;
  std::string choices = ": must be one of";
  for (const char* name : kNames<Enum>) choices.append(" ").append(name);
  throw Error(choices);
}

// A variant is an object with one key, the kName of its alternative.
template <class... Alternatives>
void decodeVariant(const Json& json, std::variant<Alternatives...>& value) {
  const auto read = [&](auto alternative) {
    decodeField(json, alternative.kName, alternative);
    value = std::move(alternative);
    return true;
  };
  if (!((json.contains(Alternatives::kName) && read(Alternatives{})) || ...)) throw Error(": is of an unknown kind");
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::same_as<T, bool>) {
    if (!json.is_boolean()) throw Error(": must be true or false");
    value = json.get<bool>();
  } else if constexpr (std::integral<T>) {
    const std::int64_t number = required(asInteger(json), "a whole number");
    if (!std::in_range<T>(number)) throw Error(": is out of range");
    value = static_cast<T>(number);
  } else if constexpr (std::same_as<T, double>) {
    if (!json.is_number()) throw Error(": must be a number");
    value = json.get<double>();
  } else if constexpr (std::same_as<T, std::string>) {
    if (!json.is_string()) throw Error(": must be a string");
    value = asText(json);
  } else if constexpr (std::is_enum_v<T>) {
    value = decodeEnum<T>(json);
  } else if constexpr (std::same_as<T, Time>) {
    value = required(asTime(json), "a time");
  } else if constexpr (std::same_as<T, Seconds>) {
    int count = 0;
    decode(json, count);
    value = Seconds(count);
  } else if constexpr (std::same_as<T, Bytes>) {
    value.count = required(asQuantity(json), "a quantity such as 8Gi");
  } else if constexpr (std::same_as<T, Replica>) {
    value = required(parseReplica(asText(json)), "a replica such as worker-0");
  } else if constexpr (std::same_as<T, IndexSet>) {
    value = parseIndexes(asText(json));
  } else if constexpr (std::same_as<T, LossCurve>) {
    value = LossCurve::parse(asText(json));
  } else if constexpr (std::same_as<T, Roster>) {
    value = rosterFromJson(json);
  } else if constexpr (std::same_as<T, Records>) {
    decodeFields(parseJson(asText(json)), value);
  } else if constexpr (kIs<T, std::variant>) {
    decodeVariant(json, value);
  } else if constexpr (kIs<T, std::optional>) {
    typename T::value_type present{};
    decode(json, present);
    value = std::move(present);
  } else if constexpr (kIs<T, std::vector>) {
    if (!json.is_array()) throw Error(": must be a list");
    for (const Json& item : asArray(json)) decode(item, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& entry : asObject(json)) {
      typename T::key_type key{};
      decode(Json(entry.first), key);
      decodeField(json, entry.first, value[key]);
    }
  } else {
    decodeFields(json, value);
  }
}

// Empty when the JSON is not a T.
template <class T>
std::optional<T> tryDecode(const Json& json) {
  T value{};
  if (!json.is_object()) return std::nullopt;
  try {
    decode(json, value);
  } catch (const Error&) {
    return std::nullopt;
  }
  return value;
}

// Whether an object holds the fields that are zero, or false, or a struct of nothing else.
enum class Zeros { Kept, LeftOut };

template <Zeros Mode = Zeros::Kept, class T>
Json encode(const T& value);

template <Zeros Mode, class T>
Json encodeFields(const T& value) {
  Json json = Json::object();
  Fields<T>::list(value, [&]<class Member>(const char* key, const Member& member, auto&&...) {
    if constexpr (Mode == Zeros::LeftOut && !std::is_enum_v<Member>) {
      if (member == Member{}) return;
    }
    if (Json encoded = encode<Mode>(member); !encoded.is_null()) json[key] = std::move(encoded);
  });
  return json;
}

// Returns null for what is absent or empty, which an object then leaves out.
template <Zeros Mode, class T>
Json encode(const T& value) {
  Json json;
  if constexpr (std::is_arithmetic_v<T>) {
    json = value;
  } else if constexpr (std::same_as<T, std::string>) {
    if (!value.empty()) json = value;
  } else if constexpr (std::is_enum_v<T>) {
    json = nameOf(value);
  } else if constexpr (std::same_as<T, Time>) {
    json = formatTime(value);
  } else if constexpr (std::same_as<T, Seconds>) {
    json = value.count();
  } else if constexpr (std::same_as<T, Bytes>) {
    json = formatBytes(value);
  } else if constexpr (std::same_as<T, Replica>) {
    json = value.name();
  } else if constexpr (std::same_as<T, IndexSet>) {
    json = formatIndexes(value);
  } else if constexpr (std::same_as<T, LossCurve>) {
    json = encode(value.text());
  } else if constexpr (std::same_as<T, Roster>) {
    json = rosterToJson(value);
  } else if constexpr (std::same_as<T, Records>) {
    // As one text, the records take one line of `kubectl describe`, and cost the API server as much as one field.
    json = dumpJson(encodeFields<Zeros::LeftOut>(value));
  } else if constexpr (kIs<T, std::variant>) {
    std::visit([&](const auto& alternative) { json[alternative.kName] = encode<Mode>(alternative); }, value);
  } else if constexpr (kIs<T, std::optional>) {
    if (value) json = encode<Mode>(*value);
  } else if constexpr (kIs<T, std::vector>) {
    for (const auto& item : value) json.push_back(encode<Mode>(item));
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, item] : value) json[asText(encode(key))] = encode<Mode>(item);
  } else {
    json = encodeFields<Mode>(value);
  }
  return json;
}

}  // namespace trainingjob::codec
