// Each line of the input is the body of a report, and is also read as a token's claims.
#include "api/names.h"
#include "base/json.h"
#include "kube/token_review.h"
#include "lifecycle/status/progress_status.h"
#include "net/encoding.h"
#include "require.h"

namespace trainingjob {
namespace {

void check(std::string_view input) {
  Progress progress(1);
  Status status{.attempt = 1};
  Time now(Seconds(1'800'000'000));
  for (const std::string_view body : split(input, '\n')) {
    kube::readClaims("a." + net::encodeBase64(std::string(body)) + ".c", kReportAudience);
    parseAnswer(body);
    Report report;
    try {
      report = parseReport(body);
    } catch (const MalformedReport&) {
      continue;
    }
    const Report again = parseReport(formatReport(report));
    require(again.step == report.step && again.checkpoint == report.checkpoint);

    now += Duration(body.size() * body.size());
    progress.record({kRoles.at(body.size() % kRoles.size()), 0}, report, now);
    copyProgress(progress, status);
    require(status.progress.metrics.size() <= kMaxMetrics);
    require(status.progress.percent.value_or(0) >= 0 && status.progress.percent.value_or(0) <= 100);
    // A status that cannot be read back would leave its job unattended.
    require(jobFromJson(parseJson(statusUpdate({}, status))).status == status);
  }
}

}  // namespace
}  // namespace trainingjob

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  trainingjob::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
