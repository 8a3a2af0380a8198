// The input is what the real controller's two watches receive, in pieces. It plans on whatever it makes of that.
#include <spdlog/spdlog.h>

#include <random>

#include "base/json.h"
#include "base/json_pruning.h"
#include "controller/controller.h"
#include "require.h"
#include "support/manual_loop.h"
#include "support/scripted_server.h"

namespace trainingjob {
namespace {

void emptyArrays(Json& json, const std::string& key) {
  if (!json.is_structured()) return;
  if (json.contains(key) && json[key].is_array()) json[key].clear();
  for (Json& member : json) emptyArrays(member, key);
}

void checkPruning(std::string_view line) {
  Json expected = parseJson(line);
  const std::string pruned = withEmptyArrays(dumpJson(expected), {"containers"});
  emptyArrays(expected, "containers");
  require(pruned == dumpJson(expected));
}

void feed(std::string_view input) {
  kube::ManualLoop loop;
  kube::ScriptedServer server;
  Controller controller(loop, server, {}, {.supervisor = {"supervisor"}}, [] { return true; });
  controller.start();
  for (int list = 0; list < 2; ++list) server.answer({200, R"({"metadata":{"resourceVersion":"1"}})"});
  const auto watches = std::exchange(server.calls, {});
  std::minstd_rand random(input.size());
  while (!input.empty()) {
    const std::string_view piece = input.substr(0, 1 + random() % 1024);
    for (const auto& watch : watches) watch.onData(piece);
    input.remove_prefix(piece.size());
  }
  loop.run(6s);
  controller.metrics(/*leading=*/true);
}

}  // namespace
}  // namespace trainingjob

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  spdlog::set_level(spdlog::level::off);
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  for (const std::string_view line : trainingjob::split(input, '\n')) trainingjob::checkPruning(line);
  trainingjob::feed(input);
  return 0;
}
