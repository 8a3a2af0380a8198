#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <filesystem>
#include <vector>

#include "access/connection.h"
#include "access/credential_plugin.h"
#include "base/json.h"
#include "base/text.h"
#include "net/encoding.h"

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
  bool flag(const std::string& key) const { return has(key) && node[key].as<bool>(false); }
  Section section(const std::string& key) const { return {has(key) ? node[key] : YAML::Node(), file}; }

  std::vector<Section> list(const std::string& key) const {
    std::vector<Section> items;
    if (!has(key) || !node[key].IsSequence()) return items;
    for (const YAML::Node& item : node[key]) items.push_back({item, file});
    return items;
  }

  // Given in place as KEY-data, or in the file that KEY names.
  std::string pem(const std::string& key) const {
    const std::string embedded = text(key + "-data");
    if (embedded.empty()) return text(key).empty() ? "" : readFile(path(key));
    const auto decoded = net::decodeBase64(embedded);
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
    for (const Section& entry : file.list(kind + "s")) {
      if (entry.text("name") == name) return entry.section(kind);
    }
  }
  throw std::runtime_error(fmt::format("{}: there is no {} named \"{}\"", files.front().file.string(), kind, name));
}

Json toJson(const YAML::Node& node, int depth = 0) {
  constexpr int kMaxDepth = 32;  // An alias can refer to itself.
  if (depth > kMaxDepth) throw std::runtime_error("the cluster's extension nests too deeply");
  if (node.IsScalar()) {
    const Json plain = node.Tag() == "?" ? parseJson(node.Scalar()) : Json();
    return plain.is_null() ? Json(node.Scalar()) : plain;
  }
  Json json;
  for (const auto& entry : node) {
    if (node.IsMap()) json[entry.first.Scalar()] = toJson(entry.second, depth + 1);
    if (node.IsSequence()) json.push_back(toJson(entry, depth + 1));
  }
  return json;
}

std::string clusterInfo(const Section& cluster, const Connection& connection) {
  Json info{{"server", connection.server}};
  if (!connection.tlsServerName.empty()) info["tls-server-name"] = connection.tlsServerName;
  if (!connection.caPem.empty()) info["certificate-authority-data"] = net::encodeBase64(connection.caPem);
  if (!connection.proxyUrl.empty()) info["proxy-url"] = connection.proxyUrl;
  if (connection.insecure) info["insecure-skip-tls-verify"] = true;
  for (const Section& entry : cluster.list("extensions")) {
    if (entry.text("name") == "client.authentication.k8s.io/exec")
      info["config"] = toJson(entry.section("extension").node);
  }
  return dumpJson(info);
}

std::shared_ptr<CredentialPlugin> readPlugin(const Section& exec, const Section& cluster,
                                             const Connection& connection) {
  // As in kubectl, a bare name is looked up in PATH, and a relative path starts at the kubeconfig.
  ChildProcess::Command command{{contains(exec.text("command"), "/") ? exec.path("command") : exec.text("command")}};
  for (const Section& argument : exec.list("args")) command.words.push_back(argument.node.Scalar());
  for (const Section& variable : exec.list("env")) command.variables[variable.text("name")] = variable.text("value");
  try {
    auto plugin = std::make_shared<CredentialPlugin>(CredentialPlugin::Config{
        .apiVersion = exec.text("apiVersion"),
        .command = std::move(command),
        .interactiveMode = exec.text("interactiveMode"),
        .installHint = exec.text("installHint"),
        .clusterJson = exec.flag("provideClusterInfo") ? clusterInfo(cluster, connection) : ""});
    // A plugin that cannot work is reported at the start, not retried like an outage.
    plugin->credential();
    return plugin;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(exec.file.string() + ": " + error.what());
  }
}

Impersonation readImpersonation(const Section& user) {
  Impersonation impersonation{.user = user.text("as"), .uid = user.text("as-uid")};
  for (const Section& group : user.list("as-groups")) impersonation.groups.push_back(group.node.Scalar());
  const Section extra = user.section("as-user-extra");
  if (!extra.node.IsMap()) return impersonation;
  for (const auto& entry : extra.node) {
    const std::string key = entry.first.Scalar();
    for (const Section& value : extra.list(key)) impersonation.extra.emplace(key, value.node.Scalar());
  }
  return impersonation;
}

void readUser(const Section& user, const Section& cluster, Connection& connection) {
  if (user.has("auth-provider"))
    throw std::runtime_error(user.file.string() + ": auth-provider is not supported; use an exec credential plugin");
  connection.impersonation = readImpersonation(user);
  connection.clientCertificatePem = user.pem("client-certificate");
  connection.clientKeyPem = user.pem("client-key");
  if (!user.text("tokenFile").empty()) {
    connection.token = tokenFromFile(user.path("tokenFile"));
  } else {
    connection.token = [token = user.text("token")] { return token; };
  }
  // As in kubectl, a credential that is written down wins.
  if (user.has("exec") && connection.token().empty() && connection.clientCertificatePem.empty())
    connection.plugin = readPlugin(user.section("exec"), cluster, connection);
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
                        .insecure = cluster.flag("insecure-skip-tls-verify"),
                        .proxyUrl = cluster.text("proxy-url")};
  if (!chosen.text("namespace").empty()) connection.defaultNamespace = chosen.text("namespace");
  if (!chosen.text("user").empty()) readUser(find(files, "user", chosen.text("user")), cluster, connection);
  return connection;
}

}  // namespace trainingjob::kube
