#include "net/http.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"

namespace trainingjob::net {

std::string Response::message() const {
  const Json json = parseJson(body);
  const std::string& words = asText(child(json, "message"));
  if (!words.empty()) return printable(words, 1024);
  return status == 0 || unsent ? body : fmt::format("HTTP {} {}", status, printable(body, 200));
}

std::string encodeQuery(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    const bool plain = std::isalnum(byte) != 0 || byte == '-' || byte == '.' || byte == '_' || byte == '~';
    encoded += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace trainingjob::net
