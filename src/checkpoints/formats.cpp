#include "checkpoints/formats.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "checkpoints/names.h"

namespace trainingjob::checkpoints {
namespace {

constexpr std::size_t kChunkBytes = 65'536;
constexpr std::uint64_t kMaxTextBytes = 64 << 20;

Integrity wholeIf(bool condition) { return condition ? Integrity::Whole : Integrity::Torn; }

std::uint64_t littleEndian(std::string_view bytes, std::size_t offset, std::size_t length) {
  if (offset + length > bytes.size()) return 0;
  std::uint64_t number = 0;
  while (length > 0) number = number << 8 | static_cast<unsigned char>(bytes[offset + --length]);
  return number;
}

// The end record must also point to just before itself, or it is that of an archive stored inside this one.
Integrity checkZip(const InputFile& file) {
  constexpr std::size_t kEnd = 22, kLocator64 = 20, kEnd64 = 56;
  const std::string tail = file.tail(kLocator64 + kEnd);
  if (tail.size() < kLocator64 + kEnd || tail.compare(kLocator64, 4, "PK\5\6") != 0) return Integrity::Torn;
  if (tail.starts_with("PK\6\7")) return wholeIf(littleEndian(tail, 8, 8) + kEnd64 + kLocator64 + kEnd == file.size());
  return wholeIf(littleEndian(tail, kLocator64 + 12, 4) + littleEndian(tail, kLocator64 + 16, 4) + kEnd == file.size());
}

Integrity checkHdf5(const InputFile& file) {
  const std::string superblock = file.read(0, 64);
  const std::uint64_t version = littleEndian(superblock, 8, 1);
  const std::size_t addressBytes = littleEndian(superblock, version < 2 ? 13 : 9, 1);
  const bool openForWriting = (littleEndian(superblock, version < 2 ? 20 : 11, 1) & 1) != 0;
  const std::size_t firstAddress = version < 2 ? 24 + 4 * version : 12;
  return wholeIf(!openForWriting &&
                 littleEndian(superblock, firstAddress + 2 * addressBytes, addressBytes) == file.size());
}

Integrity checkSafetensors(const InputFile& file) {
  static const RE2 kOffsets(R"("data_offsets"\s*:\s*\[\s*\d+\s*,\s*(\d+)\s*\])", RE2::Latin1);
  constexpr std::size_t kOverlap = 256;
  const std::uint64_t headerBytes = littleEndian(file.read(0, 8), 0, 8);
  if (file.size() < 8 || headerBytes == 0 || headerBytes > std::min(file.size() - 8, kMaxTextBytes))
    return Integrity::Torn;
  std::uint64_t dataBytes = 0;
  for (std::uint64_t offset = 0; offset < headerBytes; offset += kChunkBytes) {
    const std::string chunk = file.read(8 + offset, std::min(kChunkBytes + kOverlap, headerBytes - offset));
    re2::StringPiece rest(chunk);
    for (std::uint64_t end = 0; RE2::FindAndConsume(&rest, kOffsets, &end);) dataBytes = std::max(dataBytes, end);
  }
  return wholeIf(8 + headerBytes + dataBytes == file.size());
}

Integrity checkJson(const InputFile& file) {
  if (file.size() > kMaxTextBytes) return Integrity::Unknown;
  int depth = 0;
  bool inString = false, escaped = false;
  for (std::uint64_t offset = 0; offset < file.size(); offset += kChunkBytes) {
    const std::string chunk = file.read(offset, kChunkBytes);
    if (chunk.empty()) return Integrity::Torn;
    for (const char c : chunk) {
      if (c == '"' && !escaped) inString = !inString;
      escaped = inString && !escaped && c == '\\';
      if (!inString && (c == '{' || c == '[')) ++depth;
      if (!inString && (c == '}' || c == ']')) --depth;
    }
  }
  return wholeIf(file.size() > 0 && depth == 0 && !inString);
}

// It ends in a full stop, after an opcode that completes the outermost object.
Integrity checkPickle(const InputFile& file) {
  const std::string end = file.tail(2);
  if (!end.ends_with('.')) return Integrity::Torn;
  return std::string_view("\x94usbeaR").find(end.front()) != std::string_view::npos ? Integrity::Whole
                                                                                    : Integrity::Unknown;
}

}  // namespace

bool canBeChecked(std::string_view name) {
  // Such a shard is several archives in a row, or empty, and has no end of its own.
  return !name.ends_with(".distcp") && !contains(name, ".data-0");
}

Integrity checkFormat(std::string_view name, const InputFile& file) {
  static const RE2 kCommitted(R"("commit_timestamp_nsecs":\s*\d)");
  if (name.ends_with("_CHECKPOINT_METADATA"))
    return RE2::PartialMatch(file.read(0, kChunkBytes), kCommitted) ? checkJson(file) : Integrity::Torn;
  if (name.ends_with(".json")) return checkJson(file);
  if (name.ends_with(".metadata")) return wholeIf(file.tail(2) == "b.");  // how a pickled object ends
  if (name.ends_with(".safetensors")) return checkSafetensors(file);
  if (name.ends_with(".index")) return wholeIf(file.tail(8) == "\x57\xfb\x80\x8b\x24\x75\x47\xdb");

  constexpr std::string_view kZip = "PK\3\4", kHdf5 = "\x89HDF\r\n\x1a\n";
  const std::string magic = file.read(0, 8);
  if (magic.starts_with(kZip)) return checkZip(file);
  if (magic == kHdf5) return checkHdf5(file);
  // Before its zip format, PyTorch wrote pickles that are followed by raw tensors.
  const bool isPickle = magic.starts_with('\x80') && !magic.starts_with("\x80\x02\x8a\x0a");
  if (isPickle && (name.ends_with(".pkl") || name.ends_with(".pickle"))) return checkPickle(file);
  // Under another name, something else may follow the pickle, so a wrong end proves nothing.
  if (isPickle && checkPickle(file) == Integrity::Whole) return Integrity::Whole;
  if (name.ends_with(".ubj") && magic.starts_with('{') && file.tail(1) != "}") return Integrity::Torn;
  const bool isBarelyBegun = !magic.empty() && (kZip.starts_with(magic) || kHdf5.starts_with(magic));
  // A power cut can leave a file its length and none of its bytes. Raw numbers can begin with zeros too.
  const bool isUnwritten = magic == std::string(8, '\0') && !hasGeneralFormat(name) && isStateFile(name);
  return isBarelyBegun || isUnwritten ? Integrity::Torn : Integrity::Unknown;
}

}  // namespace trainingjob::checkpoints
