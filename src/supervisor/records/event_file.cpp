#include "supervisor/records/event_file.h"

#include <re2/re2.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <protozero/pbf_reader.hpp>

#include "base/text.h"
#include "supervisor/output/column_table.h"
#include "supervisor/output/scanning.h"

namespace trainingjob::records {
namespace {

// A record is its length, a checksum, an Event in protobuf's wire format, and a checksum.
constexpr std::uint64_t kHeaderBytes = 12, kFooterBytes = 4;
// Larger ones are images, histograms or graphs.
constexpr std::uint64_t kLargestOfScalars = 4096;
constexpr int kMostRecordsAtOnce = 20'000;

template <class Number>
std::optional<Number> numberOf(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  Number number{};
  if (bytes.size() != sizeof(number)) return std::nullopt;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

using protozero::pbf_reader;

// These pair a field's number with its wire type, so that a field of another type is skipped.
constexpr std::uint32_t varintField(int number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr std::uint32_t floatField(int number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed32);
}
constexpr std::uint32_t bytesField(int number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

std::optional<float> scalarOfTensor(pbf_reader tensor) {
  constexpr int kType = 1, kContent = 4, kFloats = 5, kFloatType = 1;
  bool holdsFloats = false;
  std::optional<float> scalar;
  while (tensor.next()) {
    switch (tensor.tag_and_type()) {
      case varintField(kType): holdsFloats = tensor.get_enum() == kFloatType; break;
      case bytesField(kContent):
      case bytesField(kFloats): scalar = numberOf<float>(tensor.get_bytes()); break;
      case floatField(kFloats): scalar = tensor.get_float(); break;
      default: tensor.skip();
    }
  }
  return holdsFloats ? scalar : std::nullopt;
}

// PyTorch writes a plain float, and TensorFlow a tensor of one.
void addScalar(pbf_reader value, output::Reading& entry) {
  constexpr int kTag = 1, kSimpleValue = 2, kTensor = 8;
  protozero::data_view tag;  // into the record, since the entry keeps only a view
  std::optional<float> scalar;
  while (value.next()) {
    switch (value.tag_and_type()) {
      case bytesField(kTag): tag = value.get_view(); break;
      case floatField(kSimpleValue): scalar = value.get_float(); break;
      case bytesField(kTensor): scalar = scalarOfTensor(value.get_message()); break;
      default: value.skip();
    }
  }
  if (scalar && !tag.empty()) output::addCell({tag.data(), tag.size()}, *scalar, entry);
}

output::Reading entryOf(std::string_view record) {
  constexpr int kStep = 2, kSummary = 5, kValue = 1;
  output::Reading entry;
  std::uint64_t step = 0;
  try {
    for (pbf_reader event(record.data(), record.size()); event.next();) {
      if (event.tag_and_type() == varintField(kStep)) {
        step = event.get_uint64();
      } else if (event.tag_and_type() == bytesField(kSummary)) {
        for (pbf_reader summary = event.get_message();
             summary.next(kValue, protozero::pbf_wire_type::length_delimited);)
          addScalar(summary.get_message(), entry);
      } else {
        event.skip();
      }
    }
  } catch (const protozero::exception&) {
    return {};
  }
  // Megatron and DeepSpeed plot these against another count than the step.
  static const RE2 kOtherAxis("(?i)samples|tokens");
  const bool isOfSteps = entry.metrics.empty() || !RE2::PartialMatch(entry.metrics.front().name, kOtherAxis);
  if (isOfSteps && step <= output::kMaxCount) entry.step = output::Count{static_cast<std::int64_t>(step), 0};
  return entry;
}

}  // namespace

std::uint64_t readEvents(const std::string& path, std::uint64_t offset, RecordProgress& progress) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  const std::string folder = std::filesystem::path(path).parent_path().filename();
  static const RE2 kValidation("(?i)(.*[_-])?(val|valid|validation|eval)|(loss_)?test");
  const bool ofValidation = RE2::FullMatch(folder, kValidation);
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(offset));
  std::string header(kHeaderBytes, '\0'), record;
  for (int count = 0; count < kMostRecordsAtOnce && !error && file.read(header.data(), kHeaderBytes); ++count) {
    const std::uint64_t length = numberOf<std::uint64_t>(std::string_view(header).substr(0, 8)).value_or(0);
    if (length > size || offset + kHeaderBytes + length + kFooterBytes > size) break;
    offset += kHeaderBytes + length + kFooterBytes;
    if (length > kLargestOfScalars) {
      file.seekg(static_cast<std::streamoff>(offset));
      continue;
    }
    record.resize(length + kFooterBytes);
    if (file.read(record.data(), std::ssize(record)))
      progress.add(entryOf(std::string_view(record).substr(0, length)), ofValidation);
  }
  return offset;
}

}  // namespace trainingjob::records
