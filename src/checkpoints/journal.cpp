#include "checkpoints/journal.h"

#include <algorithm>
#include <sstream>

#include "base/text.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::string_view kJournalPrefix = "journal-", kCopyPrefix = "copy-", kLastLine = "end\n";
constexpr std::size_t kLargestJournal = 32 << 20;
constexpr std::int64_t kUndated = -1;

std::string journalPath(const std::string& directory, int era) {
  return ownFolderIn(directory).append("/").append(kJournalPrefix).append(std::to_string(era));
}

// The first line is "ATTEMPT RANKS UID", and each further one "ERA ATTEMPT RANKS MILLISECONDS PATH". As JSON,
// the journal of a large folder would take more memory than all the rest of the supervisor.
Journal parseJournal(const std::string& text, int era) {
  Journal journal{era};
  std::istringstream in(text);
  in >> journal.author.attempt >> journal.author.ranks;
  std::getline(in.ignore(), journal.author.jobUid);
  Origin origin;
  std::string path;
  for (std::int64_t date = 0;
       in >> origin.era >> origin.attempt >> origin.ranks >> date && std::getline(in.ignore(), path);)
    journal.lines.emplace_hint(
        journal.lines.end(), path,
        Journal::Line{origin, date == kUndated ? std::nullopt : std::optional(Time(Duration(date)))});
  return journal;
}

}  // namespace

const Journal::Line* Journal::lineDated(Time date) const {
  const auto found = std::ranges::find(lines, date, [](const auto& entry) { return entry.second.date; });
  return found != lines.end() ? &found->second : nullptr;
}

const Journal::Line* Journal::lineOf(const std::string& relativePath, std::optional<Time> date) const {
  const auto found = lines.find(relativePath);
  const bool isListed = found != lines.end() && (!date || !found->second.date || date == found->second.date);
  if (isListed) return &found->second;
  return date ? lineDated(*date) : nullptr;
}

Origin Journal::originOf(const std::string& relativePath, std::optional<Time> date, const std::string& jobUid) const {
  const Line* line = lineOf(relativePath, date);
  Origin origin = line != nullptr ? line->origin : Origin{era, author.attempt, author.ranks};
  if (jobUid != author.jobUid) origin.attempt = 0;
  return origin;
}

OwnFiles OwnFiles::in(Storage& storage, const std::string& directory) {
  constexpr int kHighestNumber = 1'000'000'000;
  OwnFiles own;
  for (const Entry& entry : storage.list(ownFolderIn(directory)).value_or(std::vector<Entry>())) {
    const auto number = parseNumber<int>(std::string_view(entry.name).substr(entry.name.find('-') + 1));
    if (!number || *number <= 0 || *number > kHighestNumber) continue;
    if (entry.name.starts_with(kJournalPrefix)) own.journals.push_back(*number);
    if (entry.name.starts_with(kCopyPrefix)) own.copies.push_back(*number);
  }
  std::ranges::sort(own.journals, std::greater());
  std::ranges::sort(own.copies, std::greater());
  return own;
}

Journal readJournal(Storage& storage, const std::string& directory, const OwnFiles& own) {
  for (const int era : own.journals) {
    const std::string text = storage.open(journalPath(directory, era))->read(0, kLargestJournal);
    if (text.ends_with(std::string("\n").append(kLastLine))) return parseJournal(text, era);
  }
  return {};
}

bool writeJournal(Storage& storage, const std::string& directory, const OwnFiles& own, const Journal& journal) {
  std::ostringstream out;
  out << journal.author.attempt << ' ' << journal.author.ranks << ' ' << journal.author.jobUid << '\n';
  for (const auto& [path, line] : journal.lines) {
    if (contains(path, "\n")) continue;
    out << line.origin.era << ' ' << line.origin.attempt << ' ' << line.origin.ranks << ' '
        << (line.date ? line.date->time_since_epoch().count() : kUndated) << ' ' << path << '\n';
  }
  out << kLastLine;
  if (!storage.write(journalPath(directory, journal.era), out.view())) return false;
  for (const int era : own.journals) storage.remove(journalPath(directory, era));
  return true;
}

}  // namespace trainingjob::checkpoints
