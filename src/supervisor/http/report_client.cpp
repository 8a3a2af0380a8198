#include "supervisor/http/report_client.h"

#include <re2/re2.h>

#include "base/text.h"
#include "supervisor/dns.h"

namespace trainingjob {

Duration retryDelay(int earlierFailures) {
  const Duration longest = exponentialDelay(200ms, earlierFailures, 4s);
  return randomBetween(longest / 2, longest);
}

std::optional<ReportClient::Url> ReportClient::Url::parse(const std::string& text) {
  Url url{.secure = text.starts_with("https:")};
  std::string port;
  if (!RE2::FullMatch(text, R"(https?://((\[[^\]]+\]|[^:/]+)(?::(\d+))?)(/\S*)?)", &url.authority, &url.host, &port,
                      &url.path))
    return std::nullopt;
  if (url.host.starts_with('[')) url.host = url.host.substr(1, url.host.size() - 2);
  url.port = parseNumber<std::uint16_t>(port).value_or(url.secure ? 443 : 80);
  return url;
}

ReportClient::ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile)
    : url_(Url::parse(url)), tokenFile_(std::move(tokenFile)) {
  if (url_ && url_->secure) trust_.emplace(url_->host, caFile);
}

ReportClient ReportClient::below(const std::string& route) const {
  ReportClient client = *this;
  if (client.url_) client.url_->path += route;
  return client;
}

HttpAnswer ReportClient::post(const std::string& body, Patience patience) {
  constexpr int kMaxRedirects = 2;
  const std::string request =
      formatPost(url_->authority, url_->path, std::string(trim(readSmallFile(tokenFile_))), body);
  if (!address_) address_ = resolve(url_->host, url_->port);
  HttpAnswer answer = exchange(request, patience);
  for (int redirects = 0; answer.status == kHttpRedirect && redirects < kMaxRedirects; ++redirects) {
    address_ = addressIn(answer.location);
    answer = exchange(request, patience);
  }
  if (answer.status == 0 || answer.status == kHttpRedirect || answer.status >= 500) address_.reset();
  return answer;
}

HttpAnswer ReportClient::exchange(const std::string& request, Patience patience) {
  Connection connection(patience);
  if (!address_ || !connection.open(*address_, trust_) || !connection.write(request)) return {};
  return readHttpAnswer([&](std::span<char> buffer) { return connection.read(buffer); });
}

// A redirect changes only where we connect, so it can neither turn TLS off nor name another certificate.
std::optional<sockaddr_storage> ReportClient::addressIn(const std::string& location) const {
  const auto leader = Url::parse(location);
  if (!leader) return std::nullopt;
  return resolve(leader->host, leader->secure == url_->secure ? leader->port : url_->port);
}

}  // namespace trainingjob
