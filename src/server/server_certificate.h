#pragma once

#include <chrono>
#include <memory>
#include <string>

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming)
}

namespace trainingjob {

// A certificate and its key, in PEM files that may be renewed at any time.
class ServerCertificate {
 public:
  // Throws std::runtime_error when they cannot be read or do not match.
  ServerCertificate(std::string certificateFile, std::string keyFile);

  // For a new connection. While the files are unusable, it keeps the last ones that were not.
  std::shared_ptr<boost::asio::ssl::context> current();

 private:
  void load();

  std::string certificateFile_;
  std::string keyFile_;
  std::shared_ptr<boost::asio::ssl::context> context_;
  std::chrono::steady_clock::time_point loadedAt_;
};

}  // namespace trainingjob
