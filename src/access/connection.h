#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/tls.h"

namespace trainingjob::kube {

class CredentialPlugin;

// Whom to act as, by the server's leave.
struct Impersonation {
  std::string user;
  std::string uid;
  std::vector<std::string> groups;
  std::multimap<std::string, std::string> extra;
};

// Where a server is, and how to prove who we are to it.
struct Connection {
  std::string server;  // https://host:port, perhaps with a path
  std::string tlsServerName;
  std::string caPem;  // empty to trust the system's authorities
  bool insecure = false;
  std::string clientCertificatePem;
  std::string clientKeyPem;
  std::function<std::string()> token;        // asked before each request; may be empty
  std::shared_ptr<CredentialPlugin> plugin;  // when set, it gives the token and the client certificate
  std::string defaultNamespace = "default";
  // Only BlockingClient heeds these two.
  std::string proxyUrl;  // empty to go by the proxy variables
  Impersonation impersonation;
};

// These throw std::runtime_error, with the file and the cause.

// The pod's service account. Empty outside a cluster.
std::optional<Connection> inClusterConnection();

// Reads the file, or else those of $KUBECONFIG, or else ~/.kube/config. An empty context means the current one.
Connection kubeconfigConnection(const std::string& file, const std::string& context);

// Follows the file as the kubelet rotates it.
std::function<std::string()> tokenFromFile(const std::string& path);

std::string readFile(const std::string& path);

net::TlsMaterial tlsMaterialOf(const Connection& connection);

}  // namespace trainingjob::kube
