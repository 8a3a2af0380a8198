#include "kube/transport.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"

namespace trainingjob::kube {

std::string Response::message() const {
  const Json json = parseJson(body);
  const std::string& words = asText(child(json, "message"));
  if (!words.empty()) return printable(words, 1024);
  return status == 0 || unsent ? body : fmt::format("HTTP {} {}", status, printable(body, 200));
}

}  // namespace trainingjob::kube
