#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "cli/diagnose.h"

namespace {

using namespace trainingjob::cli;

constexpr int kWrongInput = 2;

void addDiagnose(CLI::App& app, DiagnoseOptions& options) {
  CLI::App* command = app.add_subcommand("diagnose", "Say why a container failed, from its log on standard input");
  command->add_option("--exit-code", options.exitCode, "The container's exit code")->required();
  command->add_option("--reason", options.reason, "Kubernetes' reason, such as OOMKilled or StartError");
  command->add_option("-f,--filename", options.jobFile, "Apply the rules of this TrainingJob")
      ->check(CLI::ExistingFile);
  command
      ->add_option_function<std::string>(
          "-o,--output", [&](const std::string& format) { options.json = format == "json"; }, "The format")
      ->check(CLI::IsMember({"text", "json"}));
  command->footer("Example:\n  kubectl logs POD | kubectl trainingjob diagnose --exit-code 1 -f job.yaml");
  command->callback([&] { diagnose(options, std::cin, std::cout); });
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Works with TrainingJobs.", "kubectl trainingjob");
  app.set_version_flag("--version", TRAININGJOB_VERSION);
  app.require_subcommand(1);
  DiagnoseOptions diagnoseOptions;
  addDiagnose(app, diagnoseOptions);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongInput;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return kWrongInput;
  }
}
