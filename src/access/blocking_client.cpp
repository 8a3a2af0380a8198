#include "access/blocking_client.h"

#include "access/credential_plugin.h"
#include "base/text.h"

namespace trainingjob::kube {
namespace {

net::Endpoint endpointOf(const Connection& connection) {
  auto url = net::parseUrl(connection.server);
  if (!url || !url->scheme.starts_with("http"))
    throw std::runtime_error("the server \"" + printable(connection.server, 200) + "\" is not an http or https URL");
  if (url->path.ends_with('/')) url->path.pop_back();
  return {.server = *url,
          .proxy = net::proxyFor(*url, connection.proxyUrl, net::proxyVariablesOfThisProcess()),
          .tlsName = connection.tlsServerName};
}

std::vector<std::pair<std::string, std::string>> credentialHeaders(const Connection& connection) {
  const Impersonation& as = connection.impersonation;
  const std::string token = connection.token ? connection.token() : "";
  std::vector<std::pair<std::string, std::string>> headers{{"Authorization", token.empty() ? "" : "Bearer " + token},
                                                           {"Impersonate-User", as.user},
                                                           {"Impersonate-Uid", as.uid}};
  for (const std::string& group : as.groups) headers.emplace_back("Impersonate-Group", group);
  for (const auto& [key, value] : as.extra) headers.emplace_back("Impersonate-Extra-" + encodeQuery(key), value);
  return headers;
}

}  // namespace

BlockingClient::BlockingClient(Connection connection)
    : connection_(std::move(connection)), endpoint_(endpointOf(connection_)) {}

void BlockingClient::renewCredential() {
  const Credential credential = connection_.plugin->credential();
  connection_.token = [token = credential.token] { return token; };
  if (credential.certificatePem != connection_.clientCertificatePem) http_.reset();
  connection_.clientCertificatePem = credential.certificatePem;
  connection_.clientKeyPem = credential.keyPem;
}

Response BlockingClient::stream(const Request& request, const OnData& onData) {
  try {
    if (connection_.plugin) renewCredential();
  } catch (const std::runtime_error& error) {
    return {.status = kUnauthorized, .body = error.what(), .unsent = true};
  }
  if (!http_) {
    if (endpoint_.server.scheme == "https") endpoint_.tls = tlsMaterialOf(connection_).context(!connection_.insecure);
    http_.emplace(endpoint_);
  }
  Response response = http_->send(
      request, {.patience = {request.silenceTimeout}, .moreHeaders = credentialHeaders(connection_), .onData = onData});
  if (response.status == kUnauthorized && connection_.plugin) connection_.plugin->forget();
  return response;
}

}  // namespace trainingjob::kube
