#include "cli/differences.h"

#include <re2/re2.h>

#include <filesystem>
#include <set>

#include "base/json.h"
#include "base/secrets.h"
#include "base/text.h"

namespace trainingjob::cli {
namespace {

// Also the words inside a line for a shell.
std::vector<std::string> wordsOf(const Json& container) {
  static const RE2 kWord(R"([\s\\]*(\S+))");
  std::vector<std::string> words;
  for (const char* key : {"command", "args"}) {
    for (const Json& argument : asArray(child(container, key))) {
      re2::StringPiece rest(asText(argument));
      for (std::string word; RE2::Consume(&rest, kWord, &word);) words.push_back(word);
    }
  }
  return words;
}

// With no script in it, one line for a shell has nothing to do with the next.
bool isShellLine(const std::vector<std::string>& words) { return scriptOf(words) == "sh" || scriptOf(words) == "bash"; }

// A flag and its values are one setting, however they are joined.
std::vector<std::string> settingsOf(const Json& container, const std::vector<std::string>& words) {
  static const RE2 kFlag("--?[A-Za-z].*"), kStandsAlone(R"(.*=.*|.*\.(py|sh)|[;&|]+)");
  std::vector<std::string> settings;
  std::map<std::string, std::string> variables;
  for (const Json& variable : asArray(child(container, "env"))) {
    if (variable.contains("value")) variables[asText(child(variable, "name"))] = asText(child(variable, "value"));
  }
  const Secrets secrets(variables, {});
  settings.reserve(variables.size() + words.size());
  for (const auto& [name, value] : variables) settings.push_back(name + "=" + secrets.mask(value));
  bool takesValue = false;
  for (const std::string& word : words) {
    const bool isFlag = RE2::FullMatch(word, kFlag);
    if (takesValue && !isFlag && !RE2::FullMatch(word, kStandsAlone)) {
      settings.back() += (contains(settings.back(), "=") ? " " : "=") + word;
    } else {
      settings.push_back(word);
      takesValue = isFlag;
    }
  }
  return settings;
}

}  // namespace

std::string scriptOf(const std::vector<std::string>& command) {
  static const RE2 kScript(R"([^\s-]\S*\.(py|sh))");
  if (command.empty()) return "";
  const auto script =
      std::ranges::find_if(command, [](const std::string& word) { return RE2::FullMatch(word, kScript); });
  return std::filesystem::path(script != command.end() ? *script : command.front()).stem();
}

std::vector<std::string> differencesAmong(const std::vector<Job>& jobs) {
  struct Sweep {
    int jobs = 0;
    std::map<std::string, int> jobsWith;
  };
  std::map<std::string, Sweep> sweeps;
  std::vector<std::pair<const Sweep*, std::vector<std::string>>> all;
  for (const Job& job : jobs) {
    const Json chief = job.unreadable.empty() ? job.templateOf(job.spec.chief().role) : Json();
    const auto& containers = asArray(child(chief, "spec", "containers"));
    const Json trainer = containers.empty() ? Json() : containers.front();
    const std::vector<std::string> words = wordsOf(trainer);
    Sweep& sweep = sweeps[job.ns + "/" + (isShellLine(words) ? job.name : scriptOf(words))];
    const auto& settings = all.emplace_back(&sweep, settingsOf(trainer, words)).second;
    ++sweep.jobs;
    for (const std::string& setting : std::set(settings.begin(), settings.end())) ++sweep.jobsWith[setting];
  }
  std::vector<std::string> differences;
  for (const auto& [sweep, settings] : all) {
    std::string own;
    for (const std::string& setting : settings) {
      if (sweep->jobsWith.at(setting) < sweep->jobs) own += (own.empty() ? "" : " ") + setting;
    }
    differences.push_back(maskCredentials(own));
  }
  return differences;
}

}  // namespace trainingjob::cli
