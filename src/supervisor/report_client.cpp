#include "supervisor/report_client.h"

#include <re2/re2.h>
#include <unistd.h>

#include "base/text.h"
#include "supervisor/dns.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr timeval kConnectTimeout{2, 0};
// The controller takes up to 10 s to store a checkpoint.
constexpr timeval kAnswerTimeout{12, 0};

}  // namespace

ReportClient::ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile)
    : tokenFile_(std::move(tokenFile)) {
  std::string port;
  if (!RE2::FullMatch(url, R"(https?://((\[[^\]]+\]|[^:/]+)(?::(\d+))?)(/\S*))", &authority_, &host_, &port, &path_))
    return;
  if (host_.starts_with('[')) host_ = host_.substr(1, host_.size() - 2);
  if (url.starts_with("https:")) tls_.emplace(host_, caFile);
  port_ = parseNumber<std::uint16_t>(port).value_or(tls_ ? 443 : 80);
}

std::string ReportClient::exchange(int connection, const std::string& request) const {
  if (connect(connection, reinterpret_cast<const sockaddr*>(&*address_), sizeof(*address_)) != 0) return "";
  if (tls_) return tls_->exchange(connection, request);
  const bool sent = send(connection, request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request);
  return sent ? readToEnd(connection) : "";
}

ReportClient::Answer ReportClient::post(const std::string& body) {
  if (!address_) address_ = resolve(host_, port_);
  if (!address_) return {};
  const std::string request = "POST " + path_ + " HTTP/1.1\r\nHost: " + authority_ + "\r\nAuthorization: Bearer " +
                              std::string(trim(readSmallFile(tokenFile_))) +
                              "\r\nContent-Type: application/json\r\nContent-Length: " + std::to_string(body.size()) +
                              "\r\nConnection: close\r\n\r\n" + body;
  const int connection = socket(address_->ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &kConnectTimeout, sizeof(timeval));
  setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &kAnswerTimeout, sizeof(timeval));
  const std::string answer = exchange(connection, request);
  close(connection);

  const std::size_t headerEnd = answer.find("\r\n\r\n");
  if (!answer.starts_with("HTTP/1.") || headerEnd == std::string::npos) {
    address_.reset();
    return {};
  }
  return {parseNumber<int>(answer.substr(9, 3)).value_or(0), answer.substr(headerEnd + 4)};
}

}  // namespace trainingjob
