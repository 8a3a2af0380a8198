#pragma once

#include <optional>
#include <string>

namespace trainingjob::net {

struct Url {
  std::string scheme;
  std::string user;  // decoded, as is the password
  std::string password;
  std::string host;  // an IPv6 address has no brackets
  std::string port;  // the scheme's own, if none is given
  std::string path;  // with its query

  // As in a Host header.
  std::string authority() const;
  // The value of an Authorization header.
  std::string basicCredentials() const;
};

// "host:port", with brackets around an IPv6 address.
std::string joinHostPort(const std::string& host, const std::string& port);

// Empty unless it is an http, https or socks5 URL.
std::optional<Url> parseUrl(const std::string& text);

struct ProxyVariables {
  std::string http;
  std::string https;
  std::string exceptions;  // NO_PROXY
};

ProxyVariables proxyVariablesOfThisProcess();

// The proxy that kubectl would take to that server. `configured` is the kubeconfig's, which wins over the variables.
// Throws std::runtime_error when that is no URL.
std::optional<Url> proxyFor(const Url& server, const std::string& configured, const ProxyVariables& variables);

}  // namespace trainingjob::net
