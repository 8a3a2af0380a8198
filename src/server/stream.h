#pragma once

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <memory>
#include <optional>
#include <string>

#include "server/tls_sealer.h"

namespace trainingjob {

// A client's socket, with or without TLS, as one type that Asio and Beast can read and write, one operation at a time.
// It drives OpenSSL itself, because Asio's ssl::stream keeps about 70 KiB of buffers for as long as it is open.
class Stream {
 public:
  using Socket = boost::asio::ip::tcp::socket;
  using ErrorCode = boost::system::error_code;

  // The context is null for no TLS, and need not outlive this call.
  Stream(Socket accepted, SSL_CTX* context);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  bool encrypted() const { return encrypted_; }
  // Whether bytes have been taken from the socket that no read has returned yet.
  bool holdsInput() const;
  // Promises that from now on only the socket itself is read, which can free most of what TLS holds.
  void finishReading();
  // Tells the client that nothing more will come. After this, only the socket itself can be read.
  void finishSending();

  // Only if encrypted. Calls done(error, 0).
  void handshake(auto done) {
    repeatUntilDone([this] { return tryHandshake(); }, std::move(done));
  }

  // NOLINTBEGIN(readability-identifier-naming): Asio chooses these names.
  using executor_type = Socket::executor_type;
  executor_type get_executor() { return socket.get_executor(); }

  void async_read_some(const auto& buffers, auto done) {
    if (!encrypted_) return socket.async_read_some(buffers, std::move(done));
    repeatUntilDone([this, into = firstOf<boost::asio::mutable_buffer>(buffers)] { return tryRead(into); },
                    std::move(done));
  }
  void async_write_some(const auto& buffers, auto done) {
    if (!encrypted_) return socket.async_write_some(buffers, std::move(done));
    repeatUntilDone([this, from = firstOf<boost::asio::const_buffer>(buffers)] { return tryWrite(from); },
                    std::move(done));
  }
  // NOLINTEND(readability-identifier-naming)

  Socket socket;

 private:
  struct Outcome {
    ErrorCode error;
    std::size_t bytes = 0;
    std::optional<Socket::wait_type> retryOn;
  };

  // None of these blocks.
  Outcome tryHandshake();
  Outcome tryRead(boost::asio::mutable_buffer into);
  Outcome tryWrite(boost::asio::const_buffer from);
  Outcome tryWriteSealed(boost::asio::const_buffer from);
  Outcome tryTls(const auto& call);

  template <class Buffer>
  static Buffer firstOf(const auto& buffers) {
    for (auto each = boost::asio::buffer_sequence_begin(buffers); each != boost::asio::buffer_sequence_end(buffers);
         ++each) {
      if (const Buffer buffer(*each); buffer.size() > 0) return buffer;
    }
    return {};
  }

  void repeatUntilDone(auto attempt, auto done) {
    const Outcome outcome = attempt();
    if (!outcome.retryOn) {
      return boost::asio::post(get_executor(),
                               [outcome, done = std::move(done)]() mutable { done(outcome.error, outcome.bytes); });
    }
    socket.async_wait(*outcome.retryOn, [this, attempt, done = std::move(done)](const ErrorCode& error) mutable {
      if (error) return done(error, 0);
      repeatUntilDone(attempt, std::move(done));
    });
  }

  TlsSealer sealer_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;  // null once the sealer has taken over
  std::string unsent_;                        // of a sealed record
  bool encrypted_;
};

}  // namespace trainingjob
