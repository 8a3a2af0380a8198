#include "supervisor/stacks/process_notes.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "supervisor/stacks/python_dump.h"

namespace trainingjob {
namespace {

class NoteFields {
 public:
  explicit NoteFields(std::string_view line) : fields_(split(line, '\t')) {}

  std::string text(std::size_t index) const {
    std::string text(index < fields_.size() ? fields_[index] : "");
    std::ranges::replace(text, '\x1f', '\n');
    return text;
  }
  int number(std::size_t index) const { return parseNumber<int>(text(index)).value_or(0); }
  Duration span(std::size_t index) const {
    constexpr std::int64_t kLongest = std::int64_t{1} << 42;
    return Duration(std::clamp<std::int64_t>(parseNumber<std::int64_t>(text(index)).value_or(0), 0, kLongest));
  }

 private:
  std::vector<std::string_view> fields_;
};

NotedProcess startIn(const NoteFields& note) {
  const std::string traits = note.text(6);
  return {.pid = note.number(1),
          .parent = note.number(3),
          .rank = note.number(4) >= 0 ? std::optional(note.number(4)) : std::nullopt,
          .startedAt = Time(note.span(2)),
          .timeLimit = note.span(5),
          .command = note.text(7),
          .isTheCommand = contains(traits, "command"),
          .isFilter = contains(traits, "filter"),
          .isKillable = contains(traits, "killable"),
          .isInBackground = contains(traits, "background"),
          .isOptional = contains(traits, "optional")};
}

void readEnd(const NoteFields& note, NotedProcess& process) {
  process.endedAt = Time(note.span(2));
  process.usedFramework = note.number(3) == 1;
  process.traceback = note.text(5);
  process.exitCode = process.traceback.empty() || process.isTheCommand ? 0 : 1;
  const auto threads = parsePythonDump("Stack (\n" + note.text(4));
  process.place = threads.empty() ? "" : threads.front().place();
}

}  // namespace

std::vector<NotedProcess> parseNotes(std::string_view notes) {
  std::vector<NotedProcess> processes;
  std::map<pid_t, std::size_t> latest;
  for (const std::string_view line : split(notes, '\n')) {
    const NoteFields note(line);
    const pid_t pid = note.number(1);
    if (line.starts_with("start\t")) {
      latest[pid] = processes.size();
      processes.push_back(startIn(note));
    } else if (line.starts_with("end\t") && latest.contains(pid)) {
      readEnd(note, processes[latest[pid]]);
    } else if (line.starts_with("exit\t") && latest.contains(pid)) {
      // The code is one raw byte, which may itself be a tab or a line break.
      const std::string_view code = line.substr(line.find('\t', 5) + 1);
      processes[latest[pid]].exitCode = code.empty() ? '\n' : static_cast<unsigned char>(code.front());
    }
  }
  return processes;
}

std::optional<int> rankThatLeft(const std::vector<NotedProcess>& processes) {
  std::map<int, const NotedProcess*> byRank;
  for (const NotedProcess& process : processes) {
    if (process.rank) byRank[*process.rank] = &process;
  }
  const NotedProcess* first = nullptr;
  for (const auto& [rank, process] : byRank) {
    if (process->endedAt && (first == nullptr || process->endedAt < first->endedAt)) first = process;
  }
  // A later one may only have answered the SIGTERM that torchrun sends after a failure.
  return first != nullptr && first->endedWell() ? first->rank : std::nullopt;
}

}  // namespace trainingjob
