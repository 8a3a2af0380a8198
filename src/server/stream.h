#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <functional>
#include <memory>
#include <optional>

namespace trainingjob {

// A client's socket, with or without TLS, as one type that Asio and Beast can read and write.
class Stream {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using ErrorCode = boost::system::error_code;

  // Null for no TLS.
  Stream(Socket accepted, std::shared_ptr<boost::asio::ssl::context> context)
      : socket(std::move(accepted)), context_(std::move(context)) {
    if (context_) tls_.emplace(socket, *context_);
  }

  void handshake(const std::function<void(const ErrorCode&)>& done) {
    tls_ ? tls_->async_handshake(boost::asio::ssl::stream_base::server, done) : done({});
  }

  // NOLINTBEGIN(readability-identifier-naming): Asio chooses these names.
  using executor_type = Socket::executor_type;
  executor_type get_executor() { return socket.get_executor(); }

  void async_read_some(const auto& buffers, auto&& done) {
    if (tls_) return tls_->async_read_some(buffers, std::forward<decltype(done)>(done));
    socket.async_read_some(buffers, std::forward<decltype(done)>(done));
  }
  void async_write_some(const auto& buffers, auto&& done) {
    if (tls_) return tls_->async_write_some(buffers, std::forward<decltype(done)>(done));
    socket.async_write_some(buffers, std::forward<decltype(done)>(done));
  }
  // NOLINTEND(readability-identifier-naming)

  Socket socket;

 private:
  std::shared_ptr<boost::asio::ssl::context> context_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
};

}  // namespace trainingjob
