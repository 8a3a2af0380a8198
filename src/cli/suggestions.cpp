#include "cli/suggestions.h"

#include <CLI/CLI.hpp>
#include <numeric>

#include "base/text.h"
#include "cli/list.h"

namespace trainingjob::cli {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i)
      diagonal = std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == b[i - 1] ? 0 : 1)}));
  }
  return row.back();
}

std::vector<std::string> commandsOf(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands(nullptr)) names.push_back(command->get_name());
  return names;
}

std::vector<std::string> longFlagsOf(const CLI::App& command) {
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

std::string nearestTo(std::string typed, const std::vector<std::string>& known) {
  static const std::map<std::string, std::string> kOtherWords{
      {"get", "list"},    {"ls", "list"},     {"ps", "list"},       {"describe", "status"}, {"rm", "delete"},
      {"stop", "delete"}, {"kill", "delete"}, {"cancel", "delete"}, {"submit", "run"},      {"restart", "rerun"},
      {"shell", "exec"},  {"ssh", "exec"},    {"cp", "download"}};
  if (kOtherWords.contains(typed)) return kOtherWords.at(typed);
  typed = typed.substr(0, typed.find('='));
  const auto distance = [&](const std::string& name) {
    return name.starts_with(typed) ? 1 : editDistance(typed, name);
  };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  return distance(nearest) <= 2 ? nearest : "";
}

std::vector<std::string> jobNamesAt(std::span<const std::string> words) {
  Target target;
  const std::map<std::string, std::string*> flags{{"-n", &target.ns},
                                                  {"--namespace", &target.ns},
                                                  {"--context", &target.context},
                                                  {"--kubeconfig", &target.kubeconfig},
                                                  {"--as", &target.as.user}};
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    if (const auto flag = flags.find(words[i].substr(0, equals)); flag != flags.end())
      *flag->second = equals == std::string::npos ? words[i + 1] : words[i].substr(equals + 1);
  }
  std::vector<std::string> names;
  try {
    Session session(target);
    for (const Job& job : findJobs(session, {})) names.push_back(job.name);
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): a message would spoil the line being typed
  }
  return names;
}

// Nothing where the shell is to offer files.
std::optional<std::vector<std::string>> choicesAfter(const CLI::App& app, std::span<const std::string> words) {
  const auto typed = words.first(words.size() - 1);
  const auto named = std::ranges::find_first_of(typed, commandsOf(app));
  const CLI::App& command = named != typed.end() ? *app.get_subcommand(*named) : app;
  if (std::ranges::count(typed, "--") > 0) return std::nullopt;
  const CLI::Option* flag =
      !typed.empty() && typed.back().starts_with('-') ? command.get_option_no_throw(typed.back()) : nullptr;
  if (flag != nullptr && flag->get_items_expected_max() > 0) {
    // As in "TEXT:{text,json}".
    const std::string type = flag->get_type_name();
    const std::size_t open = type.find('{');
    if (open == std::string::npos) return std::nullopt;
    return CLI::detail::split(type.substr(open + 1, type.find('}') - open - 1), ',');
  }
  if (words.back().starts_with('-')) return longFlagsOf(command);
  if (&command == &app) return commandsOf(app);
  return command.get_option_no_throw("NAME") != nullptr ? std::optional(jobNamesAt(words)) : std::nullopt;
}

}  // namespace

std::string suggestion(const CLI::App& app) {
  const std::vector<std::string> unknown = app.remaining(/*recurse=*/true);
  if (unknown.empty()) return "";
  const std::string& typed = unknown.front();
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands().front();
  const bool isFlag = typed.starts_with('-');
  if (!isFlag && &command != &app) return "";
  const std::string nearest = nearestTo(typed, isFlag ? longFlagsOf(command) : commandsOf(app));
  return "there is no " + std::string(isFlag ? "flag " : "command ") + printable(typed, 100) +
         (nearest.empty() ? "; see --help" : ". Did you mean " + nearest + "?");
}

void printCompletions(const CLI::App& app, std::span<const std::string> words, std::ostream& out) {
  const std::array<std::string, 1> nothingYet{};
  if (words.empty()) words = nothingYet;
  const auto choices = choicesAfter(app, words);
  for (const std::string& choice : choices.value_or(std::vector<std::string>())) {
    if (choice.starts_with(words.back())) out << choice << '\n';
  }
  // Cobra's word for "offer no files".
  out << (choices ? ":4\n" : ":0\n");
}

std::string completionScript(const std::string& kind) {
  if (kind == "kubectl") return "#!/bin/sh\nexec kubectl-trainingjob __complete \"$@\"\n";
  return R"sh(_kubectl_trainingjob() {
  mapfile -t COMPREPLY < <(kubectl-trainingjob __complete "${COMP_WORDS[@]:1:COMP_CWORD}" | grep -v '^:')
}
complete -o default -F _kubectl_trainingjob kubectl-trainingjob
)sh";
}

}  // namespace trainingjob::cli
