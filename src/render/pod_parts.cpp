#include "render/pod_parts.h"

namespace trainingjob {

void setDefault(Json& object, const char* key, const Json& value) {
  if (child(object, key).is_null()) object[key] = value;
}

std::string literal(std::string_view value) {
  std::string escaped;
  for (const char c : value) escaped.append(c == '$' ? 2 : 1, c);
  return escaped;
}

void mount(Json& podSpec, const char* name, Json volume, Json volumeMount) {
  volume["name"] = volumeMount["name"] = name;
  podSpec["volumes"].push_back(std::move(volume));
  podSpec["containers"][0]["volumeMounts"].push_back(std::move(volumeMount));
}

}  // namespace trainingjob
