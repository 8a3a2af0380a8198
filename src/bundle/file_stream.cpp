#include "bundle/file_stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>
#include <system_error>

#include "base/descriptor.h"
#include "base/text.h"

namespace trainingjob::bundle {
namespace {

// A stream is the first of these, the number of files and that of their bytes, the files, and the second. A file is its
// size, its date in milliseconds, the length of its name, the name and the content. A number is decimal, and ends with
// a line break.
constexpr std::string_view kStreamStart = "trainingjob files 1\n";
constexpr std::string_view kStreamEnd = "end\n";
constexpr std::size_t kLongestStreamedName = 4096;
constexpr std::size_t kLongestNumber = 20;

std::string lineOf(auto number) { return std::to_string(number) + '\n'; }

[[noreturn]] void refuseDamagedStream() { throw std::runtime_error("what was sent is damaged, or of another release"); }

class StreamReader {
 public:
  explicit StreamReader(const std::function<std::string()>& read) : read_(read) {}

  // At least one byte. They last until the next call.
  std::string_view takeUpTo(std::uint64_t most) {
    if (unread_.empty()) unread_ = block_ = read_();
    if (unread_.empty()) throw std::runtime_error("the transfer was cut short");
    const std::string_view taken = unread_.substr(0, most);
    unread_.remove_prefix(taken.size());
    return taken;
  }

  std::string take(std::size_t size) {
    std::string text;
    while (text.size() < size) text += takeUpTo(size - text.size());
    return text;
  }

  void expect(std::string_view mark) {
    if (take(mark.size()) != mark) refuseDamagedStream();
  }

  template <class Number>
  Number takeNumber(Number most = std::numeric_limits<Number>::max()) {
    std::string digits;
    for (char next = 0; digits.size() <= kLongestNumber && (next = takeUpTo(1).front()) != '\n';) digits += next;
    const auto number = parseNumber<Number>(digits);
    if (digits.size() > kLongestNumber || !number || *number > most) refuseDamagedStream();
    return *number;
  }

 private:
  const std::function<std::string()>& read_;
  std::string block_;
  std::string_view unread_;
};

// A file under a temporary name. It is reached one folder at a time, by descriptors, so that no link leads it astray.
class ArrivingFile {
 public:
  ArrivingFile(const std::filesystem::path& root, const std::string& name)
      : path_(printable((root / name).native(), 1000)) {
    std::vector<std::string_view> steps = split(name, '/');
    const auto strays = [](std::string_view step) { return step.empty() || step == "." || step == ".."; };
    if (name.empty() || name.ends_with('/') || name.find('\0') != std::string::npos ||
        std::ranges::any_of(steps, strays))
      throw std::runtime_error(printable(name, 200) + " would not be in its own place inside the folder");
    name_ = steps.back();
    steps.pop_back();
    std::filesystem::create_directories(root);
    folder_ = Descriptor(open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    check(folder_.get() >= 0);
    for (const std::string_view step : steps) enter(std::string(step));
    file_ = Descriptor(openat(folder_.get(), temporaryName_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    check(file_.get() >= 0);
  }
  ArrivingFile(const ArrivingFile&) = delete;
  ~ArrivingFile() { unlinkat(folder_.get(), temporaryName_.c_str(), 0); }

  void append(std::string_view bytes) { check(writeAll(file_.get(), bytes)); }

  void finish(Time modified) {
    const auto milliseconds = std::max(modified, Time()).time_since_epoch().count();
    const timespec date{milliseconds / 1000, milliseconds % 1000 * 1'000'000};
    // A file system that takes no dates should still get the file.
    futimens(file_.get(), std::array{date, date}.data());
    check(close(file_.release()) == 0);
    check(renameat(folder_.get(), temporaryName_.c_str(), folder_.get(), name_.c_str()) == 0);
  }

 private:
  void enter(const std::string& step) {
    check(mkdirat(folder_.get(), step.c_str(), 0777) == 0 || errno == EEXIST);
    Descriptor inner(openat(folder_.get(), step.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (inner.get() < 0 && (errno == ENOTDIR || errno == ELOOP))
      throw std::runtime_error("cannot write " + path_ + ": " + printable(step, 200) + " is a link or a file");
    check(inner.get() >= 0);
    folder_ = std::move(inner);
  }

  void check(bool succeeded) const {
    if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot write " + path_);
  }

  std::string path_;  // for the user
  std::string name_;
  std::string temporaryName_ = ".trainingjob-arriving-" + std::to_string(std::random_device()());
  Descriptor folder_;
  Descriptor file_;
};

}  // namespace

void sendFiles(const std::vector<StreamedFile>& files,
               const std::function<std::string(std::size_t index, std::uint64_t offset)>& readPiece,
               const std::function<void(std::string_view)>& write) {
  std::uint64_t bytes = 0;
  for (const StreamedFile& file : files) bytes += file.size;
  write(std::string(kStreamStart) + lineOf(files.size()) + lineOf(bytes));
  for (std::size_t index = 0; index < files.size(); ++index) {
    const StreamedFile& file = files[index];
    write(lineOf(file.size) + lineOf(file.modified.time_since_epoch().count()) + lineOf(file.name.size()) + file.name);
    for (std::uint64_t offset = 0; offset < file.size;) {
      const std::string piece = readPiece(index, offset);
      if (piece.empty()) throw std::runtime_error(printable(file.name, 200) + " could not be read to its end");
      write(std::string_view(piece).substr(0, file.size - offset));
      offset += piece.size();
    }
  }
  write(kStreamEnd);
}

Amount receiveFiles(const std::function<std::string()>& read, const std::filesystem::path& folder,
                    const std::function<void(Amount arrived, Amount total)>& onProgress) {
  StreamReader stream(read);
  stream.expect(kStreamStart);
  const Amount total{stream.takeNumber<std::uint64_t>(), stream.takeNumber<std::uint64_t>()};
  Amount arrived;
  while (arrived.files < total.files) {
    const std::uint64_t end = arrived.bytes + stream.takeNumber(total.bytes - arrived.bytes);
    const Time modified{Duration(stream.takeNumber<Duration::rep>())};
    ArrivingFile file(folder, stream.take(stream.takeNumber(kLongestStreamedName)));
    while (arrived.bytes < end) {
      onProgress(arrived, total);
      const std::string_view piece = stream.takeUpTo(end - arrived.bytes);
      file.append(piece);
      arrived.bytes += piece.size();
    }
    file.finish(modified);
    ++arrived.files;
    onProgress(arrived, total);
  }
  stream.expect(kStreamEnd);
  if (arrived != total) refuseDamagedStream();
  return total;
}

}  // namespace trainingjob::bundle
