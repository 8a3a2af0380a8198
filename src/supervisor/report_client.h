#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

namespace trainingjob {

// Posts to the controller. It blocks, for a bounded time.
class ReportClient {
 public:
  struct Answer {
    int status = 0;  // 0 when none came
    std::string body;
  };

  ReportClient(const std::string& url, std::string tokenFile);

  // Whether the URL is one that it can post to.
  bool usable() const { return !host_.empty(); }
  Answer post(const std::string& body);

 private:
  std::string authority_;
  std::string host_;
  std::uint16_t port_ = 80;
  std::string path_;
  std::string tokenFile_;
  std::optional<sockaddr_storage> address_;
};

}  // namespace trainingjob
