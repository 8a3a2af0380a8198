// The only file that uses cpprestsdk, which is archived: replacing the library means rewriting this alone.
#include "kube/http_transport.h"

// Its U() macro breaks other libraries.
#define _TURN_OFF_PLATFORM_STRING  // NOLINT(bugprone-reserved-identifier)
#include <cpprest/containerstream.h>
#include <cpprest/http_client.h>
#include <pplx/threadpool.h>

#include <boost/asio/ssl/context.hpp>

#include "access/credential_plugin.h"
#include "base/text.h"
#include "net/tls.h"

namespace trainingjob::kube {
namespace {

namespace http = web::http;
namespace streams = Concurrency::streams;

// Hands each piece of a body to the loop. The library's own buffers grow without bound or withhold data.
class BodySink final : public streams::details::streambuf_state_manager<std::uint8_t> {
 public:
  using Consume = std::function<pplx::task<std::size_t>(std::string)>;

  explicit BodySink(Consume consume) : streambuf_state_manager(std::ios::out), consume_(std::move(consume)) {}

  using streambuf_state_manager::_putn;
  pplx::task<std::size_t> _putn(const std::uint8_t* data, std::size_t size) override {
    return consume_(std::string(reinterpret_cast<const char*>(data), size));
  }

  // A sink cannot seek or be read.
  bool can_seek() const override { return false; }
  bool has_size() const override { return false; }
  std::size_t buffer_size(std::ios::openmode) const override { return 0; }
  void set_buffer_size(std::size_t, std::ios::openmode) override {}
  std::size_t in_avail() const override { return 0; }
  pos_type getpos(std::ios::openmode) const override { return -1; }
  pos_type seekpos(pos_type, std::ios::openmode) override { return -1; }
  pos_type seekoff(off_type, std::ios::seekdir, std::ios::openmode) override { return -1; }
  bool acquire(std::uint8_t*&, std::size_t&) override { return false; }
  void release(std::uint8_t*, std::size_t) override {}
  pplx::task<int_type> _putc(std::uint8_t) override { return end(); }
  pplx::task<int_type> _bumpc() override { return end(); }
  int_type _sbumpc() override { return traits::eof(); }
  pplx::task<int_type> _getc() override { return end(); }
  int_type _sgetc() override { return traits::eof(); }
  pplx::task<int_type> _nextc() override { return end(); }
  pplx::task<int_type> _ungetc() override { return end(); }
  pplx::task<std::size_t> _getn(std::uint8_t*, std::size_t) override { return pplx::task_from_result<std::size_t>(0); }
  std::size_t _scopy(std::uint8_t*, std::size_t) override { return 0; }
  pplx::task<bool> _sync() override { return pplx::task_from_result(true); }
  std::uint8_t* _alloc(std::size_t) override { return nullptr; }
  void _commit(std::size_t) override {}

 private:
  static pplx::task<int_type> end() { return pplx::task_from_result<int_type>(traits::eof()); }

  Consume consume_;
};

// The library cannot parse a URL with an IPv6 address, but takes one as a host.
web::uri parseServer(std::string url) {
  std::string address;
  if (const std::size_t open = url.find('['), close = url.find(']'); open < close && close != std::string::npos) {
    address = url.substr(open + 1, close - open - 1);
    url.replace(open, close - open + 1, "host");
  }
  if (!web::uri::validate(url) || !(url.starts_with("https://") || url.starts_with("http://"))) {
    throw std::runtime_error("the server \"" + url + "\" is not an http or https URL");
  }
  web::uri_builder builder{web::uri(url)};
  if (!address.empty()) builder.set_host(address);
  return builder.to_uri();
}

std::string explain(const std::exception& error, const std::string& server) {
  const auto* httpError = dynamic_cast<const http::http_exception*>(&error);
  // The library reports every failure to connect as this one.
  if (httpError != nullptr && httpError->error_code() == std::errc::host_unreachable)
    return "cannot connect to " + server;
  return server + ": " + error.what() + (httpError != nullptr ? ": " + httpError->error_code().message() : "");
}

// One request. Only the library's thread touches it until it is finished.
struct Exchange : std::enable_shared_from_this<Exchange> {
  Exchange(Loop& onLoop, std::string serverUrl, Transport::OnData dataCallback, Transport::Done doneCallback)
      : loop(onLoop), server(std::move(serverUrl)), onData(std::move(dataCallback)), done(std::move(doneCallback)) {}

  pplx::task<std::size_t> consume(std::string data) {
    const std::size_t size = data.size();
    if (!onData || (response.status != 0 && !response.ok())) {
      response.body += data;
      return pplx::task_from_result(size);
    }
    // The first piece can come before the status has been seen here, so its turn is queued behind that.
    const pplx::task_completion_event<std::size_t> consumed;
    auto pass = [self = shared_from_this(), consumed, data = std::move(data), size] {
      if (!self->response.ok()) {
        self->response.body += data;
        consumed.set(size);
        return;
      }
      self->loop.post([self, consumed, data, size] {
        self->onData(data);
        consumed.set(size);
      });
    };
    if (response.status == 0) {
      crossplat::threadpool::shared_instance().service().post(std::move(pass));
    } else {
      pass();
    }
    return pplx::create_task(consumed);
  }

  pplx::task<http::http_response> readHeaders(const http::http_response& answer) {
    response.status = answer.status_code();
    if (const auto header = answer.headers().find("Retry-After"); header != answer.headers().end()) {
      if (const auto seconds = parseNumber<int>(header->second)) response.retryAfter = Seconds(*seconds);
    }
    return answer.content_ready();
  }

  // Observes the task's exception, which would otherwise end the process.
  void finish(const pplx::task<http::http_response>& outcome) {
    try {
      outcome.get();
    } catch (const std::exception& error) {
      response = {.body = explain(error, server)};
    }
    loop.post([self = shared_from_this()] {
      self->onData = nullptr;
      std::exchange(self->done, nullptr)(self->response);
    });
  }

  Loop& loop;
  std::string server;
  Transport::OnData onData;
  Transport::Done done;
  Response response;
};

class HttpTransport final : public Transport {
 public:
  HttpTransport(Loop& loop, Connection connection)
      : loop_(loop), connection_(std::move(connection)), server_(parseServer(connection_.server)) {
    // It would follow a redirect with our token.
    config_.set_max_redirects(0);
    config_.set_validate_certificates(!connection_.insecure);
    useCertificatesOf(connection_);
  }

  void stream(const Request& request, OnData onData, Done done) override {
    if (connection_.plugin) {
      try {
        adopt(connection_.plugin->credential());
      } catch (const std::runtime_error& error) {
        return loop_.post([done, failure = Response{.status = http::status_codes::Unauthorized,
                                                    .body = error.what(),
                                                    .unsent = true}] { done(failure); });
      }
      done = [plugin = connection_.plugin, done](const Response& response) {
        if (response.status == http::status_codes::Unauthorized) plugin->forget();
        done(response);
      };
    }
    const auto exchange = std::make_shared<Exchange>(loop_, connection_.server, std::move(onData), std::move(done));
    // All that touches a socket runs on the library's one thread, where it cannot race with a timeout.
    crossplat::threadpool::shared_instance().service().post(
        [client = clientFor(request.silenceTimeout), request = withCredentials(request), exchange]() mutable {
          pplx::task<http::http_response> answer;
          try {
            answer = client.request(toMessage(request, exchange));
          } catch (const std::exception&) {
            answer = pplx::task_from_exception<http::http_response>(std::current_exception());
          }
          answer.then([exchange](const http::http_response& headers) { return exchange->readHeaders(headers); })
              .then([exchange](const pplx::task<http::http_response>& outcome) { exchange->finish(outcome); });
        });
  }

 private:
  void useCertificatesOf(const Connection& connection) {
    config_.set_ssl_context_callback([tls = tlsMaterialOf(connection)](boost::asio::ssl::context& context) {
      tls.applyTo(context.native_handle());
    });
    // Their open sockets would go on showing the old certificate.
    crossplat::threadpool::shared_instance().service().post([retired = std::exchange(clients_, {})] {});
  }

  void adopt(const Credential& credential) {
    connection_.token = [token = credential.token] { return token; };
    if (credential.certificatePem == connection_.clientCertificatePem) return;
    Connection renewed = connection_;
    renewed.clientCertificatePem = credential.certificatePem;
    renewed.clientKeyPem = credential.keyPem;
    useCertificatesOf(renewed);
    connection_ = std::move(renewed);
  }

  Request withCredentials(Request request) const {
    if (const std::string token = connection_.token ? connection_.token() : ""; !token.empty()) {
      request.headers["Authorization"] = "Bearer " + token;
    }
    if (!connection_.tlsServerName.empty()) request.headers["Host"] = connection_.tlsServerName;
    request.headers.emplace("User-Agent", "trainingjob-operator");
    return request;
  }

  static http::http_request toMessage(Request& request, const std::shared_ptr<Exchange>& exchange) {
    http::http_request message(request.method);
    message.set_request_uri(request.path);
    if (!request.body.empty()) message.set_body(std::move(request.body), "application/json");
    for (const auto& [name, value] : request.headers) message.headers()[name] = value;
    const auto sink =
        std::make_shared<BodySink>([exchange](std::string data) { return exchange->consume(std::move(data)); });
    message.set_response_stream(streams::streambuf<std::uint8_t>(sink).create_ostream());
    return message;
  }

  // The library has one timeout for each client.
  http::client::http_client clientFor(Seconds timeout) {
    config_.set_timeout(timeout);
    return clients_.try_emplace(timeout, server_, config_).first->second;
  }

  Loop& loop_;
  Connection connection_;
  web::uri server_;
  http::client::http_client_config config_;
  std::map<Seconds, http::client::http_client> clients_;
};

}  // namespace

void initializeHttp() {
  net::skipSystemAuthorities();
  // With more threads, timeouts race with TLS reads and crash.
  crossplat::threadpool::initialize_with_threads(1);
}

std::unique_ptr<Transport> makeHttpTransport(Loop& loop, Connection connection) {
  return std::make_unique<HttpTransport>(loop, std::move(connection));
}

}  // namespace trainingjob::kube
