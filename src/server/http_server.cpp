#include "server/http_server.h"

#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/times.h"
#include "server/http_connection.h"

namespace trainingjob {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

// The kernel cuts this down to net.core.somaxconn.
constexpr int kListenBacklog = 65535;
// Enough to empty the backlog when the loop is busy, and few enough that most are answered before the server fills.
constexpr int kAdmittedAtOnce = 32;
constexpr Duration kPauseWhenFull = 2ms;
constexpr Duration kPauseAfterAcceptError = 10ms;

void listenOn(tcp::acceptor& acceptor, int port) {
  try {
    ErrorCode noIpv6;
    std::ignore = acceptor.open(tcp::v6(), noIpv6);
    if (noIpv6) {
      acceptor.open(tcp::v4());
    } else {
      acceptor.set_option(asio::ip::v6_only(false));
    }
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.non_blocking(true);
    // Without this, Asio meets an aborted connection by blocking until the next.
    acceptor.set_option(tcp::acceptor::enable_connection_aborted(true));
    acceptor.bind({noIpv6 ? tcp::v4() : tcp::v6(), static_cast<std::uint16_t>(port)});
    acceptor.listen(kListenBacklog);
  } catch (const boost::system::system_error& error) {
    throw std::runtime_error(fmt::format("cannot listen on port {}: {}", port, error.code().message()));
  }
}

}  // namespace

// Lets connections in as there is room: new ones, and those that return with a request after having been parked.
// Until then their requests stay in the kernel.
class HttpServer::Listener {
 public:
  Listener(asio::io_context& context, int port, Limits limits, HttpHandler handler,
           std::optional<ServerCertificate> certificate)
      : service_{std::move(handler), limits.bodyBytes, Admission(limits.connections), [this] { noteReturning(); }},
        certificate_(std::move(certificate)),
        acceptor_(context),
        newcomer_(context),
        newcomersPause_(context),
        returningPause_(context) {
    listenOn(acceptor_, port);
    awaitNewcomers();
  }

  int port() const { return acceptor_.local_endpoint().port(); }

 private:
  // Even with no delay, all other work that is ready comes first.
  void later(asio::steady_timer& pause, Duration delay, void (Listener::*step)()) {
    pause.expires_after(delay);
    pause.async_wait([this, step](const ErrorCode& cancelled) {
      if (!cancelled) (this->*step)();
    });
  }

  void awaitNewcomers() {
    acceptor_.async_wait(tcp::acceptor::wait_read, [this](const ErrorCode& error) {
      if (error != asio::error::operation_aborted) admitNewcomers();
    });
  }

  void admitNewcomers() {
    for (int admitted = 0; admitted < kAdmittedAtOnce; ++admitted) {
      ErrorCode error;
      if (!newcomer_.is_open()) std::ignore = acceptor_.accept(newcomer_, newcomerAddress_, error);
      if (error == asio::error::would_block) return awaitNewcomers();
      if (error == asio::error::connection_aborted) continue;
      if (error) {
        // Out of descriptors, most likely.
        service_.admission.closeOne(Admission::Clock::now());
        return later(newcomersPause_, kPauseAfterAcceptError, &Listener::admitNewcomers);
      }
      if (!service_.admission.makeRoom(Admission::Clock::now()))
        return later(newcomersPause_, kPauseWhenFull, &Listener::admitNewcomers);
      const auto tls = certificate_ ? certificate_->current() : nullptr;
      serveConnection(service_, std::exchange(newcomer_, tcp::socket(acceptor_.get_executor())),
                      newcomerAddress_.address().to_string(), tls ? tls->native_handle() : nullptr);
    }
    later(newcomersPause_, 0ms, &Listener::admitNewcomers);
  }

  void noteReturning() {
    if (!std::exchange(admittingReturning_, true)) later(returningPause_, 0ms, &Listener::admitReturning);
  }

  void admitReturning() {
    Admission& admission = service_.admission;
    for (int admitted = 0; admitted < kAdmittedAtOnce && admission.anyReturning(); ++admitted) {
      if (!admission.makeRoom(Admission::Clock::now()))
        return later(returningPause_, kPauseWhenFull, &Listener::admitReturning);
      admission.admitReturning(Admission::Clock::now());
    }
    admittingReturning_ = admission.anyReturning();
    if (admittingReturning_) later(returningPause_, 0ms, &Listener::admitReturning);
  }

  HttpService service_;
  std::optional<ServerCertificate> certificate_;
  tcp::acceptor acceptor_;
  tcp::socket newcomer_;  // open while it waits for room
  tcp::endpoint newcomerAddress_;
  asio::steady_timer newcomersPause_;
  asio::steady_timer returningPause_;
  bool admittingReturning_ = false;
};

HttpServer::HttpServer(asio::io_context& context, int port, Limits limits, HttpHandler handler,
                       std::optional<ServerCertificate> certificate)
    : listener_(std::make_unique<Listener>(context, port, limits, std::move(handler), std::move(certificate))) {}

HttpServer::~HttpServer() = default;

int HttpServer::port() const { return listener_->port(); }

}  // namespace trainingjob
