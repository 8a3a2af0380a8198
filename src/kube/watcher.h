#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "kube/loop.h"
#include "kube/transport.h"

namespace trainingjob::kube {

// What a watcher keeps up to date.
class Store {
 public:
  virtual ~Store() = default;

  // Turns an event or a page into JSON, and may leave out what the store does not read.
  virtual nlohmann::json parse(std::string_view text) const;
  virtual void apply(const nlohmann::json& object) = 0;
  virtual void remove(const nlohmann::json& object) = 0;
  // Between these two, apply() is called for every object that existed at that version. The rest are gone.
  virtual void beginList() = 0;
  virtual void endList(std::uint64_t resourceVersion) = 0;
};

// Lists a collection in pages, then watches it for ever, resuming or listing again as needed.
// Throws out of the loop if the server has been restored to an earlier state.
class Watcher {
 public:
  // The server ends each watch after this long, so a longer silence means a dead connection.
  static constexpr Seconds kWatchTime{30};

  // `query` is empty or like "labelSelector=a".
  Watcher(Loop& loop, Transport& transport, std::string path, const std::string& query, Store& store);

  void start() { list(); }
  // Whether the first list is complete.
  bool synced() const { return synced_; }
  // Whether the store shows one moment, rather than a list that is half applied.
  bool consistent() const { return state_ != State::Listing; }

 private:
  enum class State {
    Listing,   // pages are being fetched
    Watching,  // events are flowing from resourceVersion_
    Broken,    // the stream made no sense; resume from the last event that did
    Expired,   // the server no longer has resourceVersion_; list again
  };

  void list();
  void fetchPage(const std::string& continueToken);
  void readPage(const Response& response);
  void watch();
  void readEvents(std::string_view data);
  void readEvent(std::string_view line);
  void watchEnded(const Response& response);
  void retry(const Response& response, Loop::Task task);

  Loop& loop_;
  Transport& transport_;
  std::string path_;
  std::string url_;  // ends in ? or &
  Store& store_;
  State state_ = State::Listing;
  bool synced_ = false;
  std::uint64_t resourceVersion_ = 0;
  std::string partialLine_;
  Duration watchStarted_{};
  int failures_ = 0;
};

}  // namespace trainingjob::kube
