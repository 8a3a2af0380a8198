#include "supervisor/observer/report_client.h"

#include <array>

#include "api/timing.h"
#include "base/text.h"
#include "supervisor/dns.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

// A redirect changes only where we connect, so it can neither turn TLS off nor name another certificate.
std::optional<net::Url> addressOf(const std::optional<net::Url>& url, const net::Url& server) {
  const auto found = url ? resolve(url->host, 0) : std::nullopt;
  std::array<char, NI_MAXHOST> host{};
  if (!found || getnameinfo(reinterpret_cast<const sockaddr*>(&*found), sizeof(*found), host.data(), host.size(),
                            nullptr, 0, NI_NUMERICHOST) != 0)
    return std::nullopt;
  return net::Url{.host = host.data(), .port = url->scheme == server.scheme ? url->port : server.port};
}

}  // namespace

Duration retryDelay(int earlierFailures) {
  const Duration longest = exponentialDelay(200ms, earlierFailures, 4s);
  return randomBetween(longest / 2, longest);
}

ReportClient::ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile)
    : tokenFile_(std::move(tokenFile)) {
  const auto server = net::parseUrl(url);
  if (!server || !server->scheme.starts_with("http")) return;
  try {
    const bool isSecure = server->scheme == "https";
    endpoint_ = {.server = *server,
                 .tls = isSecure ? net::TlsMaterial(readSmallFile(caFile)).context(/*verifies=*/true) : nullptr};
  } catch (const std::runtime_error&) {
    endpoint_.reset();
  }
}

ReportClient ReportClient::below(const std::string& route) const {
  ReportClient client = *this;
  if (client.endpoint_) client.endpoint_->server.path += route;
  return client;
}

net::Response ReportClient::post(const std::string& body, Duration limit, int hurry) {
  constexpr int kMaxRedirects = 2;
  constexpr std::size_t kMaxTokenBytes = 60'000;
  const std::string token = printable(readSmallFile(tokenFile_), kMaxTokenBytes);
  const net::Request request{"POST", "", body, {{"Authorization", "Bearer " + token}, {"Connection", "close"}}};
  const auto exchange = [&] {
    if (!endpoint_->address) return net::Response{};
    const net::Patience patience{.silence = limit, .toConnect = kTimeToAnswer, .inAll = limit, .hurry = hurry};
    return net::HttpClient(*endpoint_).send(request, {.patience = patience, .mostBodyBytes = std::size_t{1} << 20});
  };
  auto& address = endpoint_->address;
  if (!address) address = addressOf(endpoint_->server, endpoint_->server);
  net::Response answer = exchange();
  for (int redirects = 0; answer.status == net::kRedirect && redirects < kMaxRedirects; ++redirects) {
    address = addressOf(net::parseUrl(answer.location), endpoint_->server);
    answer = exchange();
  }
  if (answer.status == 0 || answer.status == net::kRedirect || answer.status >= 500) address.reset();
  return answer;
}

}  // namespace trainingjob
