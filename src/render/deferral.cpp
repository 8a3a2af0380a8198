#include "render/deferral.h"

#include "launch/references.h"

namespace trainingjob {
namespace {

Json withTemplates(const Json& env, DeferredNames& names) {
  Json result = Json::array();
  for (const Json& entry : asArray(env)) {
    const std::string& name = asText(child(entry, "name"));
    const std::string& value = asText(child(entry, "value"));
    const std::string deferred = deferReferences(value, names);
    // A variable that is defined again must not keep the template of its earlier value.
    if (deferred != value || names.templated.contains(name)) {
      // The template comes first, since it may refer to that earlier value.
      Json& pattern = result.emplace_back(entry);
      pattern["name"] = std::string(kTemplatePrefix) + name;
      if (deferred != value) pattern["value"] = deferred;
      names.templated.insert(name);
    }
    result.push_back(entry);
  }
  return result;
}

}  // namespace

void deferRunVariables(std::set<std::string> ofTheRun, Json& container) {
  DeferredNames names{.ofTheRun = std::move(ofTheRun)};
  container["env"] = withTemplates(container["env"], names);
  for (const char* key : {"command", "args"}) {
    if (!child(container, key).is_array()) continue;
    for (Json& word : container[key]) {
      if (word.is_string()) word = deferReferences(asText(word), names);
    }
  }
}

}  // namespace trainingjob
