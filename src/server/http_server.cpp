#include "server/http_server.h"

#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <list>
#include <map>
#include <optional>

#include "base/text.h"
#include "base/times.h"
#include "server/stream.h"

namespace trainingjob {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr std::size_t kMaxHeaderBytes = 8192;
// For a whole request, idle time before it included, and again for its answer.
constexpr Duration kExchangeTimeout = 60s;
constexpr Duration kHandshakeTimeout = 10s;
constexpr Duration kDrainTimeout = 2s;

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

std::string toText(const HttpResponse& response, bool keepAlive) {
  const char* hint = response.status == 429 || response.status == 503 ? "Retry-After: 1\r\n"
                     : response.status == 401                         ? "WWW-Authenticate: Bearer\r\n"
                                                                      : "";
  return fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nConnection: {}\r\n{}\r\n{}",
                     response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
                     response.contentType, response.body.size() + sharedBodyOf(response).size(),
                     keepAlive ? "keep-alive" : "close", hint, response.body);
}

}  // namespace

class HttpServer::Listener {
 public:
  Listener(asio::io_context& context, int port, Limits serverLimits, HttpHandler requestHandler,
           std::optional<ServerCertificate> certificate);

  const Limits limits;
  const HttpHandler handler;
  tcp::acceptor acceptor;
  // By client. The one that has been quiet for longest comes first.
  std::map<std::string, std::list<std::shared_ptr<Session>>> sessions;
  std::size_t sessionCount = 0;

 private:
  void accept();
  void makeRoom();

  std::optional<ServerCertificate> certificate_;
  tcp::endpoint accepted_;
  asio::steady_timer pause_;
};

class HttpServer::Session : public std::enable_shared_from_this<Session> {
 public:
  Session(Listener& listener, std::string client, tcp::socket socket, std::shared_ptr<asio::ssl::context> tls)
      : listener_(listener),
        client_(std::move(client)),
        stream_(std::move(socket), std::move(tls)),
        deadline_(stream_.get_executor()) {}

  void start() {
    auto& own = listener_.sessions[client_];
    place_ = own.insert(own.end(), shared_from_this());
    ++listener_.sessionCount;
    closeAfter(kHandshakeTimeout);
    stream_.handshake([self = shared_from_this()](const ErrorCode& error) {
      error || !self->stream_.socket.is_open() ? self->close() : self->read();
    });
  }

  void close() {
    if (!stream_.socket.is_open()) return;
    const auto self = shared_from_this();
    ErrorCode ignored;
    std::ignore = stream_.socket.close(ignored);
    deadline_.cancel();
    auto& own = listener_.sessions.at(client_);
    own.erase(place_);
    if (own.empty()) listener_.sessions.erase(client_);
    --listener_.sessionCount;
  }

 private:
  void closeAfter(Duration timeout) {
    deadline_.expires_after(timeout);
    deadline_.async_wait([self = shared_from_this()](const ErrorCode& cancelled) {
      if (!cancelled) self->close();
    });
  }

  void read() {
    parser_.emplace();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(listener_.limits.bodyBytes);
    closeAfter(kExchangeTimeout);
    // Read apart, since Boost 1.74 loses the body limit's error when it parses both in one go.
    http::async_read_header(
        stream_, buffer_, *parser_, [self = shared_from_this()](const ErrorCode& error, std::size_t) {
          if (error) return self->handle(error);
          http::async_read(self->stream_, self->buffer_, *self->parser_,
                           [self](const ErrorCode& bodyError, std::size_t) { self->handle(bodyError); });
        });
  }

  void handle(const ErrorCode& error) {
    if (!stream_.socket.is_open()) return;
    if (error == http::error::body_limit) {
      return write(refusal(413, fmt::format("the body is larger than {} bytes", listener_.limits.bodyBytes)), false);
    }
    if (error == http::error::header_limit) return write(refusal(431, "the headers are too large"), false);
    if (error == http::error::end_of_stream) return close();
    if (error) return write(refusal(400, "not an HTTP request: " + error.message()), false);

    auto& own = listener_.sessions.at(client_);
    own.splice(own.end(), own, place_);
    closeAfter(kExchangeTimeout);
    const bool keepAlive = parser_->keep_alive();
    listener_.handler(
        toRequest(parser_->release(), client_),
        [self = shared_from_this(), keepAlive](const HttpResponse& response) { self->write(response, keepAlive); });
  }

  void write(const HttpResponse& response, bool keepAlive) {
    output_ = toText(response, keepAlive);
    asio::async_write(
        stream_, std::array<asio::const_buffer, 2>{asio::buffer(output_), sharedBodyOf(response)},
        [self = shared_from_this(), keepAlive, kept = response.sharedBody](const ErrorCode& error, std::size_t) {
          std::string().swap(self->output_);
          if (error || !self->stream_.socket.is_open()) return self->close();
          if (keepAlive) return self->read();
          ErrorCode ignored;
          std::ignore = self->stream_.socket.shutdown(tcp::socket::shutdown_send, ignored);
          self->closeAfter(kDrainTimeout);
          self->drain();
        });
  }

  // Closing with input unread would reset the connection before the client had read why it was refused.
  void drain() {
    buffer_.clear();
    stream_.socket.async_read_some(
        buffer_.prepare(kMaxHeaderBytes),
        [self = shared_from_this()](const ErrorCode& error, std::size_t) { error ? self->close() : self->drain(); });
  }

  Listener& listener_;
  std::string client_;
  Stream stream_;
  asio::steady_timer deadline_;
  boost::beast::flat_buffer buffer_{4 * kMaxHeaderBytes};
  std::optional<http::request_parser<http::string_body>> parser_;
  std::string output_;
  std::list<std::shared_ptr<Session>>::iterator place_;
};

HttpServer::Listener::Listener(asio::io_context& context, int port, Limits serverLimits, HttpHandler requestHandler,
                               std::optional<ServerCertificate> certificate)
    : limits(serverLimits),
      handler(std::move(requestHandler)),
      acceptor(context),
      certificate_(std::move(certificate)),
      pause_(context) {
  try {
    ErrorCode noIpv6;
    std::ignore = acceptor.open(tcp::v6(), noIpv6);
    noIpv6 ? acceptor.open(tcp::v4()) : acceptor.set_option(asio::ip::v6_only(false));
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind({noIpv6 ? tcp::v4() : tcp::v6(), static_cast<std::uint16_t>(port)});
    acceptor.listen();
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on port {}: {}", port, error.code().message()));
  }
  accept();
}

void HttpServer::Listener::makeRoom() {
  const auto greediest = std::ranges::max_element(sessions, {}, [](const auto& entry) { return entry.second.size(); });
  if (greediest != sessions.end()) greediest->second.front()->close();
}

void HttpServer::Listener::accept() {
  acceptor.async_accept(accepted_, [this](const ErrorCode& error, tcp::socket socket) {
    if (error == asio::error::operation_aborted) return;
    if (error || sessionCount >= limits.connections) makeRoom();
    if (!error) {
      std::make_shared<Session>(*this, accepted_.address().to_string(), std::move(socket),
                                certificate_ ? certificate_->current() : nullptr)
          ->start();
      return accept();
    }
    // Out of descriptors, most likely.
    pause_.expires_after(10ms);
    pause_.async_wait([this](const ErrorCode& cancelled) {
      if (!cancelled) accept();
    });
  });
}

HttpServer::HttpServer(asio::io_context& context, int port, Limits limits, HttpHandler handler,
                       std::optional<ServerCertificate> certificate)
    : listener_(std::make_unique<Listener>(context, port, limits, std::move(handler), std::move(certificate))) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return listener_->acceptor.local_endpoint().port(); }

}  // namespace trainingjob
