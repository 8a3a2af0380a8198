#include "controller/report_ports.h"

#include <re2/re2.h>

#include <boost/asio/ip/host_name.hpp>

#include "base/text.h"
#include "net/url.h"
#include "protocol/report.h"

namespace trainingjob {
namespace {

constexpr HttpServer::Limits kLimits{.bodyBytes = kMaxReportBytes, .connections = 1024};

}  // namespace

ReportPorts::ReportPorts(kube::AsioLoop& loop, const Options& options, const HttpHandler& handler) {
  const std::string& folder = options.reportTlsDir;
  if (!options.reportTlsOnly) plain_.emplace(loop.context(), options.reportPort, kLimits, handler);
  if (!folder.empty()) {
    secure_.emplace(loop.context(), options.reportTlsPort, kLimits, handler,
                    ServerCertificate(folder + "/tls.crt", folder + "/tls.key"));
  }
  const std::string host = options.advertiseAddress.empty() ? boost::asio::ip::host_name() : options.advertiseAddress;
  ownUrl_ = (secure_ ? "https://" : "http://") + net::joinHostPort(host, std::to_string(port()));
  podsUrl_ = options.reportUrl.empty() ? ownUrl_ : options.reportUrl;
  if (!secure_) return;
  if (!RE2::PartialMatch(podsUrl_, R"(^https://\[?((?U:[^/]+))\]?(?::\d+)?(?:/|$))", &trust_.tlsServerName))
    throw std::runtime_error("with --report-tls-dir, --report-url must start with https://");
  trust_.caPem = kube::readFile(folder + "/ca.crt");
  if (!contains(trust_.caPem, "BEGIN CERTIFICATE") || contains(trust_.caPem, "PRIVATE KEY"))
    throw std::runtime_error(folder + "/ca.crt must hold PEM certificates and no key, since every pod is given it");
}

}  // namespace trainingjob
