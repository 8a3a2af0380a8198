#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// Keeps secrets out of the lines that are shown to others.
namespace trainingjob {

// Masks what looks like a credential: in a URL, in a header, or after a name such as "token".
std::string maskCredentials(std::string_view text);

// Which of a container's variables come from Secrets, as far as its manifest says.
struct SecretSources {
  std::vector<std::string> named;  // each has a secretKeyRef
  bool hasWholeSecret = false;     // through envFrom, so any variable may be one,
  std::vector<std::string> plain;  // but for these, which the manifest sets
};

// The secret values of a command's variables.
class Secrets {
 public:
  Secrets() = default;
  Secrets(const std::map<std::string, std::string>& environment, const SecretSources& sources);

  // Masks those values, and what looks like a credential.
  std::string mask(std::string_view text) const;

 private:
  std::vector<std::string> values_;  // the longest first, since one may hold another
};

}  // namespace trainingjob
