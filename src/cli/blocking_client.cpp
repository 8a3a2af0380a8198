#include "cli/blocking_client.h"

#include <mutex>

#include "kube/asio_loop.h"
#include "kube/http_transport.h"

namespace trainingjob::cli {
namespace {

// One for the process, because it must outlive a stream that was left unfinished.
kube::AsioLoop& loop() {
  static std::once_flag initialized;
  std::call_once(initialized, kube::initializeHttp);
  static kube::AsioLoop instance;
  return instance;
}

}  // namespace

BlockingClient::BlockingClient(kube::Connection connection)
    : transport_(kube::makeHttpTransport(loop(), std::move(connection))) {}

kube::Response BlockingClient::stream(const kube::Request& request, const OnData& onData) {
  const auto outcome = std::make_shared<std::optional<kube::Response>>();
  const auto finish = [outcome](const kube::Response& response) {
    if (*outcome) return;
    *outcome = response;
    loop().stop();
  };
  const auto pass = [outcome, finish, onData](std::string_view data) {
    if (!*outcome && onData && !onData(data)) finish({.status = 200});
  };
  onData ? transport_->stream(request, pass, finish) : transport_->send(request, finish);
  while (!*outcome) {
    const auto tick = loop().after(1s, [pass] {
      pass({});
      loop().stop();
    });
    loop().context().restart();
    loop().run();
    loop().cancel(tick);
  }
  return **outcome;
}

}  // namespace trainingjob::cli
