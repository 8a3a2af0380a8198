#include "api/status_schema.h"

#include "api/codec.h"

namespace trainingjob {
namespace {

template <class T>
Json schemaOf() {
  if constexpr (std::same_as<T, bool>) {
    return {{"type", "boolean"}};
  } else if constexpr (std::integral<T> || std::same_as<T, Seconds>) {
    return {{"type", "integer"}, {"format", std::same_as<T, std::int64_t> ? "int64" : "int32"}};
  } else if constexpr (std::same_as<T, Time>) {
    return {{"type", "string"}, {"format", "date-time"}};
  } else if constexpr (codec::kIs<T, std::optional>) {
    return schemaOf<typename T::value_type>();
  } else if constexpr (codec::kIs<T, std::vector>) {
    return {{"type", "array"}, {"items", schemaOf<typename T::value_type>()}};
  } else if constexpr (codec::kIs<T, std::map>) {
    return {{"type", "object"}, {"additionalProperties", schemaOf<typename T::mapped_type>()}};
  } else if constexpr (std::is_enum_v<T> || codec::kIsOneOf<T, std::string, Bytes, Replica, LossCurve, Records>) {
    return {{"type", "string"}};
  } else {
    Json schema{{"type", "object"}};
    const T value{};
    codec::Fields<T>::list(value, [&]<class Member>(const char* key, const Member&, const char* description) {
      (schema["properties"][key] = schemaOf<Member>())["description"] = description;
    });
    return schema;
  }
}

}  // namespace

Json statusSchema() {
  Json schema = schemaOf<Status>();
  schema["description"] = "What the job is doing.";
  Json& fields = schema["properties"];
  fields["conditions"].update({{"x-kubernetes-list-type", "map"}, {"x-kubernetes-list-map-keys", {"type"}}});
  fields["conditions"]["items"]["required"] = {"type", "status"};
  // The API server would otherwise drop what an earlier release stored, before migration.cpp could read it.
  for (Json* object : {&schema, &fields["size"], &fields["spares"], &fields["tensorboard"]})
    (*object)["x-kubernetes-preserve-unknown-fields"] = true;
  return schema;
}

}  // namespace trainingjob
