#include <spdlog/spdlog.h>

#include "controller/logging.h"
#include "controller/process.h"
#include "kube/http_transport.h"

int main(int argc, char** argv) {
  const trainingjob::Options options = trainingjob::parseOptions(argc, argv);
  trainingjob::kube::initializeHttp();
  trainingjob::configureLogging(options);
  try {
    trainingjob::runController(options);
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
    return 1;
  }
}
