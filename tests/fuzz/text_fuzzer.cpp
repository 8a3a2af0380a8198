#include <cstdint>

#include "api/exit_report.h"
#include "cli/run/ignore_rules.h"
#include "logs/kept_logs.h"
#include "logs/line_collapser.h"
#include "net/url.h"
#include "require.h"
#include "supervisor/mpi/rank_log.h"
#include "supervisor/mpi/remote_shell.h"
#include "supervisor/stacks/python_dump.h"

// The small parsers of text: ignore files, URLs, kept logs, MPI's words and Python's stacks.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace trainingjob;
  const std::string text(reinterpret_cast<const char*>(data), size);
  cli::IgnoreRules(text).ignores("a/b.py", false);
  if (const auto url = net::parseUrl(text))
    require((url->host + url->path).find_first_of("\r\n ") == std::string::npos);
  net::proxyFor(*net::parseUrl("https://192.0.2.1"), "", {"proxy", "proxy", text});
  for (const std::string& line : logs::LineCollapser().feed(text))
    require(line.find_first_of("\r\n") == std::string::npos);
  if (const auto line = logs::parseLine(text)) require(logs::parseLine(logs::formatLine(*line)) == line);
  ExitReport words{.diagnosis = Diagnosis{}};
  mpi::nameCulprit(text, text, Time(), words);
  const auto arguments = split(text, ' ');
  mpi::parseSshArguments(std::vector<std::string>(arguments.begin(), arguments.end()));
  parsePythonDump(text);
  require(lastLinesOf(text).size() <= kMaxMessageBytes);
  return 0;
}
