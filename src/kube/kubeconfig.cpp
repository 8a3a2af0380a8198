#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <vector>

#include "base/text.h"
#include "kube/connection.h"
#include "kube/encoding.h"

namespace trainingjob::kube {
namespace {

namespace fs = std::filesystem;

// A mapping in a kubeconfig, and the file that its relative paths start from.
struct Section {
  YAML::Node node;
  fs::path file;

  bool has(const std::string& key) const { return node.IsMap() && node[key] && !node[key].IsNull(); }
  std::string text(const std::string& key) const { return has(key) ? node[key].Scalar() : ""; }
  std::string path(const std::string& key) const { return file.parent_path() / text(key); }

  // Given in place as KEY-data, or in the file that KEY names.
  std::string pem(const std::string& key) const {
    const std::string embedded = text(key + "-data");
    if (embedded.empty()) return text(key).empty() ? "" : readFile(path(key));
    const auto decoded = decodeBase64(embedded);
    if (!decoded) throw std::runtime_error(fmt::format("{}: {}-data is not base64", file.string(), key));
    return *decoded;
  }
};

std::vector<fs::path> filesToRead(const std::string& file) {
  if (!file.empty()) return {file};
  const char* list = std::getenv("KUBECONFIG");
  if (list == nullptr || *list == '\0') {
    const char* home = std::getenv("HOME");
    return {fs::path(home != nullptr ? home : "") / ".kube/config"};
  }
  std::vector<fs::path> files;
  for (const std::string_view entry : split(list, ':')) {
    if (fs::exists(entry)) files.emplace_back(entry);
  }
  if (files.empty()) throw std::runtime_error(fmt::format("no file of KUBECONFIG={} exists", list));
  return files;
}

Section load(const fs::path& file) {
  try {
    return {YAML::Load(readFile(file)), file};
  } catch (const YAML::Exception& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file.string(), error.mark.line + 1, error.msg));
  }
}

// As in kubectl, the first file that has the name wins.
Section find(const std::vector<Section>& files, const std::string& kind, const std::string& name) {
  for (const Section& file : files) {
    if (!file.has(kind + "s")) continue;
    for (const YAML::Node& node : file.node[kind + "s"]) {
      const Section entry{node, file.file};
      if (entry.text("name") == name) return {entry.has(kind) ? node[kind] : YAML::Node(), file.file};
    }
  }
  throw std::runtime_error(fmt::format("{}: there is no {} named \"{}\"", files.front().file.string(), kind, name));
}

void readUser(const Section& user, Connection& connection) {
  for (const char* unsupported : {"exec", "auth-provider"}) {
    if (!user.has(unsupported)) continue;
    throw std::runtime_error(fmt::format("{}: {} credentials are not supported; use a token or a client certificate",
                                         user.file.string(), unsupported));
  }
  connection.clientCertificatePem = user.pem("client-certificate");
  connection.clientKeyPem = user.pem("client-key");
  if (!user.text("tokenFile").empty()) {
    connection.token = tokenFromFile(user.path("tokenFile"));
  } else {
    connection.token = [token = user.text("token")] { return token; };
  }
}

}  // namespace

Connection kubeconfigConnection(const std::string& file, const std::string& context) {
  std::vector<Section> files;
  std::string contextName = context;
  for (const fs::path& path : filesToRead(file)) {
    files.push_back(load(path));
    if (contextName.empty()) contextName = files.back().text("current-context");
  }
  if (contextName.empty()) throw std::runtime_error(files.front().file.string() + ": current-context is not set");

  const Section chosen = find(files, "context", contextName);
  const Section cluster = find(files, "cluster", chosen.text("cluster"));
  Connection connection{.server = cluster.text("server"),
                        .tlsServerName = cluster.text("tls-server-name"),
                        .caPem = cluster.pem("certificate-authority"),
                        .insecure = cluster.text("insecure-skip-tls-verify") == "true"};
  if (!chosen.text("namespace").empty()) connection.defaultNamespace = chosen.text("namespace");
  if (!chosen.text("user").empty()) readUser(find(files, "user", chosen.text("user")), connection);
  return connection;
}

}  // namespace trainingjob::kube
