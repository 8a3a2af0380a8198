#include "controller_host.h"

#include "controller/controller.h"

namespace trainingjob::simulation {
namespace {

constexpr Duration kLongestFlight = 150ms;
const kube::Response kCut{.body = "the connection was cut"};
const RenderSettings kSettings{.reportUrl = "http://controller", .supervisor = {"supervisor"}};

// For a request whose answer is streamed.
kube::Transport::Done afterItsBody(kube::Transport::OnData onData, kube::Transport::Done done) {
  return [onData = std::move(onData), done = std::move(done)](const kube::Response& response) {
    if (response.ok()) onData(response.body);
    done(response);
  };
}

}  // namespace

// One life of the controller. Once it has crashed, it sends nothing and none of its callbacks runs.
class ControllerHost::Process final : public kube::Loop, public kube::Transport {
 public:
  explicit Process(ControllerHost& host) : host_(host), universe_(host.universe_) {}

  Time now() const override { return universe_.loop.now(); }
  Duration uptime() const override { return universe_.loop.uptime(); }
  void post(Task task) override { after(0s, std::move(task)); }
  void cancel(TimerId timer) override { universe_.loop.cancel(timer); }
  TimerId after(Duration delay, Task task) override {
    return universe_.loop.after(delay, [alive = alive, task = std::move(task)] {
      if (*alive) task();
    });
  }

  void stream(const kube::Request& request, OnData onData, Done done) override {
    if (!*alive) return;
    const FaultRates& rates = host_.rates_;
    if (universe_.fault(rates.outage)) host_.outageEnd_ = now() + universe_.between(1s, 20s);
    if (now() < host_.outageEnd_ || universe_.fault(rates.refusal)) {
      return answer(request, universe_.chance(50) ? kCut : kube::Response{429, "", 1s}, done);
    }
    if (contains(request.path, "watch=true")) return watch(request.path, std::move(onData), std::move(done));
    if (contains(request.path, "/log?")) done = afterItsBody(std::move(onData), std::move(done));
    const bool crashes = request.method != "GET" && universe_.fault(rates.crash);
    if (!crashes || universe_.chance(50)) deliver(request, done);
    if (crashes) host_.crash();
  }

  void feedWatches() {
    std::erase_if(watches_, [](const auto& each) { return each->ending; });
    for (const auto& each : watches_) feed(*each);
  }

  const std::shared_ptr<bool> alive = std::make_shared<bool>(true);
  Controller controller{*this, *this, {}, kSettings, [] { return true; }};

 private:
  struct Watch {
    const ApiServer::History& history;
    std::size_t next;
    OnData onData;
    Done done;
    Time quietUntil;  // events arrive in order
    bool ending = false;
  };

  Duration latency() { return universe_.between(1ms, universe_.chance(10) ? kLongestFlight : 10ms); }

  void answer(const kube::Request& request, const kube::Response& response, const Done& done) {
    if (response.unclear() && request.method == "POST" && contains(request.path, "/pods"))
      host_.referee_.createLeftUnclear();
    const bool slow = universe_.fault(host_.rates_.staleness);
    after(slow ? universe_.between(0s, 8s) : latency(),
          [this, done, response, request = request.method + " " + request.path] {
            if (!contains(request, "/events")) universe_.tell("  {}: {}", request, response.status);
            done(response);
          });
  }

  void deliver(const kube::Request& request, const Done& done) {
    const bool lost = universe_.fault(host_.rates_.lostReply);
    if (lost) answer(request, universe_.chance(50) ? kCut : kube::Response{500}, done);
    universe_.loop.after(latency(), [this, &server = host_.server_, alive = alive, request, done, lost] {
      const kube::Response response = server.handle(request);
      if (*alive && !lost) answer(request, response, done);
    });
  }

  void watch(const std::string& path, OnData onData, Done done) {
    const ApiServer::History& history = host_.server_.historyFor(path);
    const std::uint64_t from = std::stoull(path.substr(path.rfind('=') + 1));
    const auto next = std::ranges::upper_bound(history, from, {}, &ApiServer::Change::version);
    const auto opened = std::make_shared<Watch>(
        Watch{history, static_cast<std::size_t>(next - history.begin()), std::move(onData), std::move(done), now()});
    watches_.push_back(opened);
    after(kube::Watcher::kWatchTime, [this, opened] { end(*opened, {200}); });
    feed(*opened);
  }

  void feed(Watch& watch) {
    while (!watch.ending && watch.next < watch.history.size()) {
      const ApiServer::Change& change = watch.history[watch.next++];
      const bool stale = universe_.fault(host_.rates_.staleness);
      watch.quietUntil = std::max(watch.quietUntil, now() + (stale ? universe_.between(0s, 15s) : latency()));
      const bool cut = universe_.fault(host_.rates_.cut);
      // After this the controller has to list, and never sees what happened in between.
      const bool compacted = cut && universe_.chance(60);
      if (compacted) host_.referee_.watchSkipped();
      std::string data = compacted ? "{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n"
                         : cut     ? change.event.substr(0, change.event.size() / 2)
                                   : change.event;
      after(watch.quietUntil - now(),
            [this, onData = watch.onData, data = std::move(data), cut, version = change.version] {
              universe_.tell("  the watch {} v{}", cut ? "breaks at" : "shows", version);
              onData(data);
            });
      if (cut) end(watch, compacted ? kube::Response{200} : kCut);
    }
  }

  void end(Watch& watch, const kube::Response& response) {
    if (!std::exchange(watch.ending, true))
      after(watch.quietUntil - now(), [done = watch.done, response] { done(response); });
  }

  ControllerHost& host_;
  Universe& universe_;
  std::vector<std::shared_ptr<Watch>> watches_;
};

ControllerHost::ControllerHost(Universe& universe, ApiServer& server, Referee& referee)
    : universe_(universe),
      server_(server),
      referee_(referee),
      rates_{.crash = universe.faultRate(15),
             .refusal = universe.faultRate(25),
             .lostReply = universe.faultRate(25),
             .staleness = universe.faultRate(25),
             .cut = universe.faultRate(20),
             .outage = universe.faultRate(3)} {
  server_.onChange = [this] {
    if (process_) process_->feedWatches();
  };
  start();
}

// A controller that answers as it is destroyed must find nobody waiting.
ControllerHost::~ControllerHost() {
  if (process_) *process_->alive = false;
}

void ControllerHost::start() {
  universe_.tell("the controller starts");
  process_ = std::make_shared<Process>(*this);
  process_->controller.start();
}

void ControllerHost::crash() {
  if (!process_) return;
  universe_.tell("the controller crashes");
  *process_->alive = false;
  referee_.controllerCrashed();
  for (const auto& [number, done] : std::exchange(unanswered_, {})) done({.status = 0});
  // It is in the middle of a call, so it is destroyed only later.
  universe_.loop.after(universe_.between(2 * kLongestFlight, universe_.chance(30) ? 20s : 1s),
                       [this, dead = std::exchange(process_, nullptr)] { start(); });
}

void ControllerHost::receive(const std::string& route, const std::string& token, const std::string& body,
                             Respond done) {
  static const std::string kJobRoute = jobRoute("ns", "job");
  if (!process_) return done({.status = 0});
  unanswered_[++requests_] = std::move(done);
  process_->controller.receive({"POST", kJobRoute + route, token, body},
                               [this, alive = process_->alive, number = requests_](HttpResponse response) {
                                 if (!*alive) return;
                                 if (const auto waiting = unanswered_.extract(number))
                                   waiting.mapped()(std::move(response));
                               });
}

}  // namespace trainingjob::simulation
