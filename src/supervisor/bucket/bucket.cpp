#include "supervisor/bucket/bucket.h"

#include <re2/re2.h>

#include <atomic>
#include <thread>

#include "api/exit_report.h"
#include "base/paths.h"
#include "base/text.h"
#include "checkpoints/disk.h"
#include "supervisor/bucket/rclone.h"
#include "supervisor/system.h"

namespace trainingjob {
namespace {

constexpr Duration kLongestQuestion = 25s;
// rclone itself gives up on a transfer that stands still.
constexpr Duration kLongestTransfer = std::chrono::days(7);

// A path in rclone's terms.
struct Remote {
  std::string backend = "/";
  std::string path;

  explicit Remote(const std::string& uri) : path(uri.substr(isInBucket(uri) ? std::string_view("s3://").size() : 1)) {
    if (isInBucket(uri)) backend = uri.starts_with("s3") ? ":s3:" : uri.starts_with("gs") ? ":gcs:" : ":azureblob:";
  }
};

net::Request operation(const std::string& name, const std::string& uri, const Json& options = Json::object()) {
  const Remote remote(uri);
  return {"POST", "/operations/" + name, dumpJson({{"fs", remote.backend}, {"remote", remote.path}, {"opt", options}})};
}

// Without the clouds' request numbers, which differ each time, and would hide the cause behind them.
std::string causeIn(const net::Response& answer) {
  static const RE2 kNoise(R"((?s)^.*api error |(RequestID|HostID): [^,]*, ?|^error in ListJSON: )");
  if (answer.status == 0 && !answer.body.starts_with("rclone")) return "the bucket does not answer";
  const Json body = parseJson(answer.body);
  std::string cause = body.is_object() ? asText(child(body, "error")) : answer.body;
  // In a bucket, every folder exists.
  if (cause.ends_with("directory not found")) return "the bucket does not exist";
  if (contains(cause, "failed to refresh cached credentials") || contains(cause, "could not find default credentials"))
    return "the training container has no credentials; give it a Secret, as --secret does, or a service account";
  RE2::GlobalReplace(&cause, kNoise, "");
  return cause;
}

}  // namespace

class Bucket::File final : public checkpoints::InputFile {
 public:
  File(Bucket& bucket, std::string path) : bucket_(bucket), path_(std::move(path)) {
    if (const auto status = bucket_.statusOf(path_); status && !status->isFolder) size_ = status->size;
  }

  std::uint64_t size() const override { return size_; }

  std::string read(std::uint64_t offset, std::size_t length) const override {
    if (offset >= size_ || length == 0) return {};
    const Remote remote(path_);
    const std::string range =
        "bytes=" + std::to_string(offset) + "-" + std::to_string(offset + std::min(length, size_ - offset) - 1);
    net::Response answer = bucket_.ask(
        {.path = "/" + net::encodeQuery("[" + remote.backend + "]/" + remote.path), .headers = {{"Range", range}}});
    return answer.status != net::kNotFound && bucket_.check(answer, path_, "read") ? std::move(answer.body) : "";
  }

 private:
  Bucket& bucket_;
  std::string path_;
  std::uint64_t size_ = 0;
};

net::Response Bucket::ask(net::Request request) {
  const auto place = [&] {
    const std::lock_guard lock(mutex_);
    return askedAt_.insert(uptime());
  }();
  net::Response answer = rclone::call(std::move(request), kLongestQuestion);
  const std::lock_guard lock(mutex_);
  askedAt_.erase(place);
  return answer;
}

Duration Bucket::silence() const {
  const std::lock_guard lock(mutex_);
  return askedAt_.empty() ? 0s : uptime() - *askedAt_.rbegin();
}

bool Bucket::check(const net::Response& answer, const std::string& path, const char* action) {
  if (answer.ok()) return true;
  // The bucket's name is all that the user knows of the path, and the cause must not be cut off.
  const std::string bucket = path.substr(0, path.find('/', std::string_view("s3://").size()));
  const std::lock_guard lock(mutex_);
  if (error_.empty()) error_ = printable(bucket + " cannot be " + action + ": " + causeIn(answer), kMaxMessageBytes);
  return false;
}

std::optional<std::vector<checkpoints::Entry>> Bucket::list(const std::string& folder) {
  const net::Response answer = ask(operation("list", folder, {{"noModTime", true}, {"noMimeType", true}}));
  if (!check(answer, folder, "read")) return std::nullopt;
  std::vector<checkpoints::Entry> entries;
  const Json listing = parseJson(answer.body);
  for (const Json& item : asArray(child(listing, "list")))
    entries.push_back({asText(child(item, "Name")), child(item, "IsDir") == true});
  return entries;
}

std::optional<checkpoints::FileStatus> Bucket::status(const std::string& path, Links /*links*/) {
  const net::Response answer = ask(operation("stat", path, {{"noMimeType", true}}));
  if (!check(answer, path, "read")) return std::nullopt;
  const Json body = parseJson(answer.body);
  const Json& item = child(body, "item");
  if (item.is_null()) return std::nullopt;
  return checkpoints::FileStatus{child(item, "IsDir") == true,
                                 static_cast<std::uint64_t>(asInteger(child(item, "Size")).value_or(0)),
                                 asTime(child(item, "ModTime")).value_or(Time())};
}

std::unique_ptr<checkpoints::InputFile> Bucket::open(const std::string& path) {
  return std::make_unique<File>(*this, path);
}

bool Bucket::write(const std::string& path, std::string_view bytes) {
  const Remote folder(checkpoints::parentOf(path));
  const std::string boundary = shortHash(bytes, 12) + "-trainingjob";
  std::string body = "--" + boundary + "\r\nContent-Disposition: form-data; name=\"file\"; filename=\"";
  body.append(checkpoints::baseNameOf(path)).append("\"\r\n\r\n").append(bytes).append("\r\n--" + boundary + "--\r\n");
  const std::string query = "?fs=" + net::encodeQuery(folder.backend) + "&remote=" + net::encodeQuery(folder.path);
  return check(ask({"POST",
                    "/operations/uploadfile" + query,
                    std::move(body),
                    {{"Content-Type", "multipart/form-data; boundary=" + boundary}}}),
               path, "written");
}

bool Bucket::copy(const std::string& from, const std::string& to, const std::function<bool()>& goesOn) {
  const Remote source(from), target(to);
  const Json body{
      {"srcFs", source.backend}, {"srcRemote", source.path}, {"dstFs", target.backend}, {"dstRemote", target.path}};
  transfers_.acquire();
  const bool copied =
      goesOn() && check(rclone::call({"POST", "/operations/copyfile", dumpJson(body)}, kLongestTransfer),
                        isInBucket(to) ? to : from, isInBucket(to) ? "written" : "copied from");
  transfers_.release();
  return copied;
}

void Bucket::remove(const std::string& path) {
  if (!ask(operation("deletefile", path)).ok())
    check(rclone::call(operation("purge", path), kLongestTransfer), path, "written");
}

void Bucket::forEach(std::size_t count, const std::function<void(std::size_t)>& task) {
  constexpr std::size_t kMostCallsAtOnce = 16;
  checkpoints::runAtOnce(count, kMostCallsAtOnce, task);
}

Duration Bucket::uptime() const { return std::chrono::floor<Duration>(steadyNow().time_since_epoch()); }

std::string Bucket::takeError() {
  const std::lock_guard lock(mutex_);
  return std::exchange(error_, "");
}

std::unique_ptr<checkpoints::Storage> storageAt(const std::string& path) {
  if (isInBucket(path)) return std::make_unique<Bucket>();
  return std::make_unique<checkpoints::Disk>();
}

}  // namespace trainingjob
