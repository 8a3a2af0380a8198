#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "supervisor/tls_client.h"

namespace trainingjob {

// Posts to the controller. It blocks, for a bounded time.
class ReportClient {
 public:
  struct Answer {
    int status = 0;  // 0 when none came
    std::string body;
  };

  ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile);

  // Whether the URL is one that it can post to.
  bool usable() const { return !host_.empty(); }
  Answer post(const std::string& body);

 private:
  std::string exchange(int connection, const std::string& request) const;

  std::string authority_;
  std::string host_;
  std::uint16_t port_ = 0;
  std::string path_;
  std::string tokenFile_;
  std::optional<sockaddr_storage> address_;
  std::optional<TlsClient> tls_;
};

}  // namespace trainingjob
