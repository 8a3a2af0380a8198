#include <spdlog/spdlog.h>

#include "controller/process.h"
#include "kube/http_transport.h"

int main(int argc, char** argv) {
  const trainingjob::Options options = trainingjob::parseOptions(argc, argv);
  trainingjob::kube::initializeHttp();
  spdlog::set_level(spdlog::level::from_str(options.logLevel));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
  try {
    trainingjob::runController(options);
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return 1;
  }
}
