#include "supervisor/records/csv_log.h"

#include <csv.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "supervisor/output/column_table.h"
#include "supervisor/output/vocabulary.h"

namespace trainingjob::records {
namespace {

constexpr std::uint64_t kLongestPart = 16'384;

std::string partOf(std::ifstream& file, std::uint64_t offset) {
  std::string bytes(kLongestPart, '\0');
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), kLongestPart);
  bytes.resize(file.gcount());
  return bytes;
}

std::string headingOf(std::ifstream& file) {
  const std::string start = partOf(file, 0);
  return start.substr(0, start.find('\n'));
}

using Cells = std::vector<std::string>;

Cells cellsIn(std::string_view line) {
  const auto addCell = [](void* text, std::size_t length, void* cells) {
    static_cast<Cells*>(cells)->emplace_back(static_cast<const char*>(text), length);
  };
  Cells cells;
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_parse(&parser, line.data(), line.size(), addCell, nullptr, &cells);
  csv_fini(&parser, addCell, nullptr, &cells);
  csv_free(&parser);
  return cells;
}

}  // namespace

bool isCsvLog(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return path.ends_with("/metrics.csv") || std::ranges::any_of(cellsIn(headingOf(file)), output::isLoss);
}

std::uint64_t readCsvLog(const std::string& path, std::uint64_t offset, RecordProgress& progress) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::uint64_t size = std::max<std::streamoff>(file.tellg(), 0);
  // Each time, since Lightning writes the file anew when a column is added.
  const std::string heading = headingOf(file);
  const auto columns = cellsIn(heading);

  // From the byte before, so that the first line is always the heading or the end of one that is not wanted.
  const std::uint64_t wanted = std::max(offset <= size ? offset : 0, size - std::min(size, kLongestPart - 1));
  const std::uint64_t from = wanted - std::min<std::uint64_t>(wanted, 1);
  std::string end = partOf(file, from);
  end.erase(end.rfind('\n') + 1);
  const auto lines = split(end, '\n');
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const auto cells = cellsIn(lines[i]);
    output::Reading entry;
    for (std::size_t column = 0; column < cells.size() && cells.size() == columns.size(); ++column) {
      const auto value = parseNumber<double>(cells[column]);
      if (value && !columns[column].empty()) output::addCell(columns[column], *value, entry);
    }
    if (entry.step || entry.epoch) progress.add(std::move(entry), /*ofValidation=*/false);
  }
  return end.empty() ? offset : from + end.size();
}

}  // namespace trainingjob::records
