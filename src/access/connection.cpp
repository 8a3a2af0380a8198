#include "access/connection.h"

#include <fmt/core.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "base/text.h"
#include "net/url.h"

namespace trainingjob::kube {

std::string readFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

net::TlsMaterial tlsMaterialOf(const Connection& connection) {
  const bool trustsSystem = connection.caPem.empty() && connection.server.starts_with("https:");
  net::TlsMaterial material = trustsSystem ? net::TlsMaterial::ofSystem() : net::TlsMaterial(connection.caPem);
  if (!connection.clientCertificatePem.empty())
    material.setClientCertificate(connection.clientCertificatePem, connection.clientKeyPem);
  return material;
}

std::function<std::string()> tokenFromFile(const std::string& path) {
  using Clock = std::chrono::steady_clock;
  return [path, token = std::string(trim(readFile(path))), readAt = Clock::now()]() mutable {
    if (Clock::now() - readAt < std::chrono::seconds(1)) return token;
    readAt = Clock::now();
    try {
      if (const std::string text = readFile(path); !trim(text).empty()) token = trim(text);
    } catch (const std::runtime_error& error) {
      fmt::print(stderr, "keeping the last token: {}\n", error.what());
    }
    return token;
  };
}

std::optional<Connection> inClusterConnection() {
  const char* host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr) return std::nullopt;
  const std::string directory = "/var/run/secrets/kubernetes.io/serviceaccount/";
  return Connection{.server = "https://" + net::joinHostPort(host, port),
                    .caPem = readFile(directory + "ca.crt"),
                    .token = tokenFromFile(directory + "token"),
                    .defaultNamespace = std::string(trim(readFile(directory + "namespace")))};
}

}  // namespace trainingjob::kube
