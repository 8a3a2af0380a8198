#include "server/http_connection.h"

#include <fmt/core.h>

#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>

#include "api/timing.h"
#include "base/text.h"
#include "base/times.h"

namespace trainingjob {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using ErrorCode = boost::system::error_code;

constexpr std::size_t kMaxHeaderBytes = 8192;
// For a whole request, idle time before it included, and again for its answer.
constexpr Duration kExchangeTimeout = kLongestOutage;

HttpRequest toRequest(http::request<http::string_body> message, std::string client) {
  const auto target = message.target();
  const auto authorization = message[http::field::authorization];
  const bool bearer = boost::beast::iequals(authorization.substr(0, 7), "Bearer ");
  return {.method = std::string(message.method_string()),
          .path = std::string(target.substr(0, target.find('?'))),
          .bearerToken = bearer ? std::string(trim(std::string(authorization.substr(7)))) : "",
          .body = std::move(message.body()),
          .forwarded = message.count(kForwardedHeader) > 0,
          .client = std::move(client)};
}

asio::const_buffer sharedBodyOf(const HttpResponse& response) {
  return response.sharedBody ? asio::buffer(*response.sharedBody) : asio::const_buffer();
}

std::string extraHeaderOf(const HttpResponse& response) {
  if (!response.location.empty()) return "Location: " + response.location + "\r\n";
  if (response.status == 429 || response.status == 503) return "Retry-After: 1\r\n";
  if (response.status == 401) return "WWW-Authenticate: Bearer\r\n";
  return "";
}

std::string toText(const HttpResponse& response, bool keepAlive) {
  return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}\r\n{}",
                     response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
                     response.contentType, response.body.size() + sharedBodyOf(response).size(),
                     keepAlive ? "keep-alive" : "close", extraHeaderOf(response), response.body);
}

class HttpConnection final : public Admission::Guest {
 public:
  HttpConnection(HttpService& service, Stream::Socket socket, std::string client, SSL_CTX* tls)
      : Guest(std::move(client)),
        service_(service),
        stream_(std::move(socket), tls),
        deadline_(stream_.get_executor()) {}

  void start() {
    service_.admission.enter(*this, Admission::Clock::now());
    if (!stream_.encrypted()) return read();
    closeAfter(kTimeToAnswerUnderLoad);
    stream_.handshake([self = shared()](const ErrorCode& error, std::size_t) {
      if (error || !self->isOpen()) return self->close();
      self->read();
    });
  }

  void close() override {
    if (!isOpen()) return;
    const auto self = shared();
    ErrorCode ignored;
    std::ignore = stream_.socket.close(ignored);
    deadline_.cancel();
    service_.admission.leave(*this);
  }

  void resume() override { read(); }

 private:
  std::shared_ptr<HttpConnection> shared() { return std::static_pointer_cast<HttpConnection>(shared_from_this()); }
  bool isOpen() const { return stream_.socket.is_open(); }

  void closeAfter(Duration timeout) {
    deadline_.expires_after(timeout);
    deadline_.async_wait([self = shared()](const ErrorCode& cancelled) {
      if (!cancelled) self->close();
    });
  }

  void read() {
    parser_ = std::make_unique<http::request_parser<http::string_body>>();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(service_.maxBodyBytes);
    closeAfter(kExchangeTimeout);
    // Read apart, since Boost 1.74 loses the body limit's error when it parses both in one go.
    http::async_read_header(stream_, buffer_, *parser_, [self = shared()](const ErrorCode& error, std::size_t) {
      if (error) return self->handle(error);
      http::async_read(self->stream_, self->buffer_, *self->parser_,
                       [self](const ErrorCode& bodyError, std::size_t) { self->handle(bodyError); });
    });
  }

  void handle(const ErrorCode& error) {
    const auto parser = std::move(parser_);
    if (!isOpen()) return;
    keepAlive_ = !error && parser->keep_alive();
    if (error == http::error::body_limit)
      return answer(refusal(413, fmt::format("the body is larger than {} bytes", service_.maxBodyBytes)));
    if (error == http::error::header_limit) return answer(refusal(431, "the headers are too large"));
    if (error == http::error::end_of_stream) return close();
    if (error) return answer(refusal(400, "not an HTTP request: " + error.message()));

    service_.admission.noteRequest(*this);
    closeAfter(kExchangeTimeout);
    HttpRequest request = toRequest(parser->release(), address);
    request.park = [self = shared(), answersBefore = answers_] {
      if (self->isOpen() && self->answers_ == answersBefore) self->park();
    };
    service_.handler(request, [self = shared()](const HttpResponse& response) { self->answer(response); });
  }

  void park() {
    everParked_ = true;
    releaseBuffer();
    if (!keepAlive_) stream_.finishReading();
    closeAfter(kExchangeTimeout);
    service_.admission.park(*this);
  }

  // Outside the limit a connection may hold no request. A client that has sent one ahead is told to connect anew.
  void releaseBuffer() {
    if (buffer_.size() > 0 || stream_.holdsInput()) keepAlive_ = false;
    buffer_.clear();
    buffer_.shrink_to_fit();
  }

  void answer(const HttpResponse& response) {
    ++answers_;
    if (!isOpen()) return;
    service_.admission.noteAnswer(*this);
    if (everParked_) {
      releaseBuffer();
      closeAfter(kExchangeTimeout);
      service_.admission.rest(*this);
    }
    output_ = toText(response, keepAlive_);
    asio::async_write(stream_, std::array<asio::const_buffer, 2>{asio::buffer(output_), sharedBodyOf(response)},
                      [self = shared(), kept = response.sharedBody](const ErrorCode& error, std::size_t) {
                        self->afterAnswer(error);
                      });
  }

  void afterAnswer(const ErrorCode& error) {
    std::string().swap(output_);
    if (error || !isOpen()) return close();
    if (keepAlive_ && everParked_) return restUntilNextRequest();
    if (keepAlive_) return read();
    stream_.finishSending();
    if (!everParked_) service_.admission.noteFinished(*this);
    closeAfter(kTimeToAnswer);
    drain();
  }

  void restUntilNextRequest() {
    stream_.socket.async_wait(Stream::Socket::wait_read, [self = shared()](const ErrorCode& error) {
      if (error || !self->isOpen()) return self->close();
      self->service_.admission.askToReturn(*self);
      self->service_.onReturning();
    });
  }

  // Closing with input unread would reset the connection before the client had read why it was refused.
  void drain() {
    thread_local std::array<char, kMaxHeaderBytes> discarded;
    stream_.socket.async_read_some(asio::buffer(discarded), [self = shared()](const ErrorCode& error, std::size_t) {
      if (error) return self->close();
      self->drain();
    });
  }

  HttpService& service_;
  Stream stream_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer buffer_{4 * kMaxHeaderBytes};
  std::unique_ptr<http::request_parser<http::string_body>> parser_;  // only while a request is read
  std::string output_;
  std::size_t answers_ = 0;
  bool keepAlive_ = false;
  bool everParked_ = false;
};

}  // namespace

void serveConnection(HttpService& service, Stream::Socket socket, std::string address, SSL_CTX* tls) {
  std::make_shared<HttpConnection>(service, std::move(socket), std::move(address), tls)->start();
}

}  // namespace trainingjob
