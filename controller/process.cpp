#include "controller/process.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/signal_set.hpp>
#include <random>

#include "controller/controller.h"
#include "controller/report_forwarder.h"
#include "controller/report_ports.h"
#include "kube/asio_loop.h"
#include "kube/http_transport.h"
#include "kube/lease.h"
#include "server/http_server.h"
#include "server/scrape_cache.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestDrain = 1s;
constexpr Duration kLongestStop = 2500ms;
constexpr HttpServer::Limits kMetricsLimits{.bodyBytes = 1024, .connections = 64};

kube::Connection connectionFor(const Options& options) {
  if (options.kubeconfig.empty()) {
    if (auto connection = kube::inClusterConnection()) return *connection;
  }
  return kube::kubeconfigConnection(options.kubeconfig, "");
}

// Each waiting supervisor takes a descriptor, and the soft limit is often 1,024.
void raiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) spdlog::warn("cannot raise the limit on open files to {}", limit.rlim_max);
}

// Skips the destructors, which the HTTP library's thread could race with. The kernel closes every connection, so
// waiting supervisors learn at once that they must ask another controller.
[[noreturn]] void exitWith(int code) {
  spdlog::default_logger()->flush();
  std::_Exit(code);
}

class Process {
 public:
  Process(const Options& options, const kube::Connection& connection)
      : transport_(kube::makeHttpTransport(loop_, connection)),
        metricsServer_(loop_.context(), options.metricsPort, kMetricsLimits,
                       [this](const HttpRequest& request, const Respond& respond) { respond(answerProbe(request)); }),
        reports_(loop_, options,
                 [this](const HttpRequest& request, const Respond& respond) { routeReport(request, respond); }),
        controller_(loop_, *transport_, options.namespaces,
                    {.reportUrl = reports_.podsUrl(),
                     .reportCa = reports_.trust().caPem,
                     .supervisor = options.supervisor,
                     .tensorBoardImage = options.tensorBoardImage},
                    [this] { return election_.leading() && !stopping_; }),
        election_(loop_, *transport_,
                  {.ns = options.leaseNamespace.empty() ? connection.defaultNamespace : options.leaseNamespace,
                   .name = options.leaseName,
                   .identity = fmt::format("{}_{}", boost::asio::ip::host_name(), reports_.port()),
                   .nonce = fmt::format("{:08x}", std::random_device()()),
                   .address = reports_.ownUrl(),
                   .onElected = [this, options] { lead(options); },
                   .onDeposed = deposed}) {}

  [[noreturn]] void run() {
    boost::asio::signal_set signals(loop_.context(), SIGTERM, SIGINT);
    signals.async_wait([this](const auto&, int) { stop(); });
    spdlog::info("serving metrics on port {} and reports on port {}", metricsServer_.port(), reports_.port());
    election_.start();
    try {
      loop_.run();
    } catch (const std::exception& error) {
      spdlog::error("exiting, to start afresh: {}", error.what());
      exitWith(1);
    }
    exitWith(0);
  }

 private:
  void lead(const Options& options) {
    spdlog::info("leading");
    controller_.start();
    if (options.watchNodes) controller_.watchNodes({options.urgentTaints, options.advisoryTaints});
  }

  static void deposed() {
    spdlog::error("another controller has taken the lease; exiting, to start again as a follower");
    exitWith(1);
  }

  void stop() {
    spdlog::info("stopping");
    stopping_ = true;
    loop_.after(kLongestStop, [this] { loop_.stop(); });
    resignOnceWritesLand(loop_.uptime() + kLongestDrain);
  }

  // The next leader must not list before our last writes have landed.
  void resignOnceWritesLand(Duration deadline) {
    if (controller_.writesHaveLanded()) return election_.resign([this] { loop_.stop(); });
    if (loop_.uptime() >= deadline) return loop_.stop();
    loop_.after(10ms, [this, deadline] { resignOnceWritesLand(deadline); });
  }

  HttpResponse answerProbe(const HttpRequest& request) {
    if (request.path == "/metrics") return {200, "", "text/plain; version=0.0.4; charset=utf-8", scrapes_.text()};
    if (request.path != "/healthz" && request.path != "/readyz")
      return refusal(404, "try /metrics, /healthz or /readyz");
    const bool ready = !stopping_ && (election_.leading() ? controller_.ready() : election_.informed());
    if (request.path == "/readyz" && !ready) return refusal(503, "not ready; the log says why");
    return {200, "ok\n", "text/plain"};
  }

  void routeReport(const HttpRequest& request, const Respond& respond) {
    if (election_.leading() && !stopping_) return controller_.receive(request, respond);
    forwarder_.forward(election_.leaderAddress(), request, respond);
  }

  kube::AsioLoop loop_;
  std::unique_ptr<kube::Transport> transport_;
  HttpServer metricsServer_;
  ReportPorts reports_;
  Controller controller_;
  kube::LeaderElection election_;
  ReportForwarder forwarder_{loop_, reports_.trust()};
  ScrapeCache scrapes_{[this] { return loop_.uptime(); }, [this] { return controller_.metrics(election_.leading()); }};
  bool stopping_ = false;
};

}  // namespace

void runController(const Options& options) {
  raiseDescriptorLimit();
  Process(options, connectionFor(options)).run();
}

}  // namespace trainingjob
