#include "server/stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace trainingjob {
namespace {

int descriptorOf(BIO* bio) { return static_cast<Stream::Socket*>(BIO_get_data(bio))->native_handle(); }

int receiveForTls(BIO* bio, char* data, int size) {
  BIO_clear_retry_flags(bio);
  const auto count = recv(descriptorOf(bio), data, size, MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) BIO_set_retry_read(bio);
  return static_cast<int>(count);
}

int sendForTls(BIO* bio, const char* data, int size) {
  BIO_clear_retry_flags(bio);
  const auto count = send(descriptorOf(bio), data, size, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (count < 0 && errno == EAGAIN) BIO_set_retry_write(bio);
  return static_cast<int>(count);
}

// OpenSSL's own socket BIO raises SIGPIPE, and would go on using a descriptor's number after we had closed it.
const BIO_METHOD* socketMethod() {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "Asio socket");
    BIO_meth_set_read(made, receiveForTls);
    BIO_meth_set_write(made, sendForTls);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

}  // namespace

Stream::Stream(Socket accepted, SSL_CTX* context)
    : socket(std::move(accepted)), tls_(nullptr, SSL_free), encrypted_(context != nullptr) {
  if (!encrypted_) return;
  tls_.reset(SSL_new(context));
  BIO* bio = tls_ ? BIO_new(socketMethod()) : nullptr;
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, &socket);
  BIO_set_init(bio, 1);
  SSL_set_bio(tls_.get(), bio, bio);
  sealer_.follow(tls_.get());
}

bool Stream::holdsInput() const { return tls_ && SSL_has_pending(tls_.get()) == 1; }

void Stream::finishReading() {
  if (tls_ && sealer_.takeOver(tls_.get())) tls_.reset();
}

void Stream::finishSending() {
  tls_.reset();
  ErrorCode ignored;
  std::ignore = socket.shutdown(Socket::shutdown_send, ignored);
}

Stream::Outcome Stream::tryTls(const auto& call) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int result = call(bytes);
  if (result == 1) return {.bytes = bytes};
  const int reason = SSL_get_error(tls_.get(), result);
  // The errors are kept for the thread, where the next user of OpenSSL would take them for its own.
  ERR_clear_error();
  if (reason == SSL_ERROR_WANT_READ) return {.retryOn = Socket::wait_read};
  if (reason == SSL_ERROR_WANT_WRITE) return {.retryOn = Socket::wait_write};
  return {.error = boost::asio::error::eof};
}

Stream::Outcome Stream::tryHandshake() {
  return tryTls([&](std::size_t&) { return SSL_accept(tls_.get()); });
}

Stream::Outcome Stream::tryRead(boost::asio::mutable_buffer into) {
  if (into.size() == 0) return {};
  return tryTls([&](std::size_t& bytes) { return SSL_read_ex(tls_.get(), into.data(), into.size(), &bytes); });
}

Stream::Outcome Stream::tryWrite(boost::asio::const_buffer from) {
  if (from.size() == 0) return {};
  if (!tls_) return tryWriteSealed(from);
  return tryTls([&](std::size_t& bytes) { return SSL_write_ex(tls_.get(), from.data(), from.size(), &bytes); });
}

Stream::Outcome Stream::tryWriteSealed(boost::asio::const_buffer from) {
  const std::size_t bytes = std::min(from.size(), TlsSealer::kMaxRecordBytes);
  if (unsent_.empty()) unsent_ = sealer_.seal({static_cast<const char*>(from.data()), bytes});
  if (unsent_.empty()) return {.error = boost::asio::error::no_memory};
  while (!unsent_.empty()) {
    const auto count = send(socket.native_handle(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) return {.retryOn = Socket::wait_write};
    if (count < 0) return {.error = boost::asio::error::broken_pipe};
    unsent_.erase(0, count);
  }
  unsent_.shrink_to_fit();
  return {.bytes = bytes};
}

}  // namespace trainingjob
