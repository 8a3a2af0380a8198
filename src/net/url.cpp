#include "net/url.h"

#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "base/text.h"
#include "net/encoding.h"

namespace trainingjob::net {
namespace {

std::string percentDecoded(const std::string& text) {
  static const RE2 escape("%([[:xdigit:]]{2})");
  std::string decoded;
  for (re2::StringPiece rest(text); !rest.empty();) {
    if (unsigned byte = 0; RE2::Consume(&rest, escape, RE2::Hex(&byte))) {
      decoded += static_cast<char>(byte);
    } else {
      decoded += rest[0];
      rest.remove_prefix(1);
    }
  }
  return decoded;
}

std::string usualPortOf(const std::string& scheme) {
  if (scheme == "http") return "80";
  return scheme == "https" ? "443" : "1080";
}

// Its 4 or 16 bytes. Empty for a name.
std::string addressBytes(const std::string& host) {
  std::array<char, 16> bytes{};
  if (inet_pton(AF_INET, host.c_str(), bytes.data()) == 1) return {bytes.data(), 4};
  return inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1 ? std::string(bytes.data(), bytes.size()) : "";
}

bool isInNetwork(const std::string& host, const std::string& network, std::size_t bits) {
  const std::string address = addressBytes(host), start = addressBytes(network);
  if (address.empty() || address.size() != start.size()) return false;
  for (std::size_t bit = 0; bit < std::min(bits, 8 * address.size()); ++bit) {
    if (((address[bit / 8] ^ start[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

// An entry of NO_PROXY is "*", a network, or an address or a domain with perhaps a port.
bool isExcepted(const Url& server, std::string entry) {
  std::string host, port;
  if (std::size_t bits = 0; RE2::FullMatch(entry, R"((.+)/(\d+))", &host, &bits))
    return isInNetwork(server.host, host, bits);
  if (RE2::FullMatch(entry, R"(\[(.+)\]:(\d+))", &host, &port) ||
      RE2::FullMatch(entry, R"(([^:]+):(\d+))", &host, &port)) {
    if (port != server.port) return false;
    entry = host;
  }
  if (entry == "*") return true;
  if (!addressBytes(server.host).empty()) return addressBytes(server.host) == addressBytes(entry);
  if (entry.starts_with("*.")) entry.erase(0, 1);
  return entry.starts_with('.') ? server.host.ends_with(entry) : ("." + server.host).ends_with("." + entry);
}

std::string eitherCase(const char* name) {
  for (const std::string& spelling : {std::string(name), lowerCase(name)}) {
    if (const char* value = std::getenv(spelling.c_str()); value != nullptr && *value != '\0') return value;
  }
  return "";
}

}  // namespace

std::string joinHostPort(const std::string& host, const std::string& port) {
  return (contains(host, ":") ? "[" + host + "]" : host) + ":" + port;
}

std::string Url::authority() const {
  const std::string whole = joinHostPort(host, port);
  return port == usualPortOf(scheme) ? whole.substr(0, whole.rfind(':')) : whole;
}

std::string Url::basicCredentials() const { return "Basic " + encodeBase64(user + ":" + password); }

std::optional<Url> parseUrl(const std::string& text) {
  static const RE2 form(R"((?i)(https?|socks5h?)://(?:([^:/@]*)(?::([^/]*))?@)?)"
                        R"((?:\[([[:xdigit:]:.]+)\]|([\w.-]+))(?::(\d{1,5}))?([/?][!"$-~]*)?(?:#\S*)?)");
  Url url;
  std::string address;
  if (!RE2::FullMatch(text, form, &url.scheme, &url.user, &url.password, &address, &url.host, &url.port, &url.path))
    return std::nullopt;
  url.scheme = lowerCase(url.scheme);
  url.user = percentDecoded(url.user);
  url.password = percentDecoded(url.password);
  url.host = lowerCase(url.host + address);
  if (url.port.empty()) url.port = usualPortOf(url.scheme);
  return url;
}

ProxyVariables proxyVariablesOfThisProcess() {
  return {eitherCase("HTTP_PROXY"), eitherCase("HTTPS_PROXY"), eitherCase("NO_PROXY")};
}

std::optional<Url> proxyFor(const Url& server, const std::string& configured, const ProxyVariables& variables) {
  std::string proxy = configured;
  if (proxy.empty()) {
    proxy = server.scheme == "https" ? variables.https : variables.http;
    const std::string exceptions = "localhost,127.0.0.0/8,::1," + lowerCase(variables.exceptions);
    const auto excepts = [&](std::string_view entry) {
      return !trim(entry).empty() && isExcepted(server, std::string(trim(entry)));
    };
    if (proxy.empty() || std::ranges::any_of(split(exceptions, ','), excepts)) return std::nullopt;
  }
  auto url = parseUrl(contains(proxy, "://") ? proxy : "http://" + proxy);
  // It is not quoted, since it may hold a password.
  if (!url) throw std::runtime_error("the proxy's address is not an http, https or socks5 URL");
  return url;
}

}  // namespace trainingjob::net
