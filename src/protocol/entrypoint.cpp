#include "protocol/entrypoint.h"

#include "base/json.h"
#include "launch/references.h"

namespace trainingjob {

Command superviseEntrypoint(Command first) {
  auto& [words, environment] = first;
  for (std::size_t fromTheEnd = 1; fromTheEnd <= words.size(); ++fromTheEnd) {
    const auto pattern = environment.extract(argumentVariable(fromTheEnd));
    std::string& word = words[words.size() - fromTheEnd];
    // A static program may have changed the arguments, before it became this one.
    if (pattern && fillPlaceholders(pattern.mapped(), environment) == word) word = pattern.mapped();
  }
  std::vector<std::string> options;
  const Json given = parseJson(environment[kOptionsVariable]);
  std::ranges::transform(asArray(given), std::back_inserter(options),
                         [](const Json& option) { return asText(option); });
  options.emplace_back("--");
  words.insert(words.begin(), options.begin(), options.end());
  for (const char* name : {kLoaderVariable, kOptionsVariable}) environment.erase(name);
  return first;
}

}  // namespace trainingjob
