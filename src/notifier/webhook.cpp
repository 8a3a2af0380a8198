#include "notifier/webhook.h"

#include <thread>

#include "access/blocking_client.h"
#include "base/json.h"
#include "base/text.h"

namespace trainingjob {
namespace {

constexpr int kWebhookTries = 6;
constexpr Duration kLongestWebhookPause = 30s;

// Empty when the Secret has no such key.
std::string valueIn(const std::filesystem::path& secret, const std::string& key) {
  return std::filesystem::exists(secret / key) ? std::string(trim(kube::readFile(secret / key))) : "";
}

// Under the key `url`, or else the only one.
net::Url webhookOf(const std::filesystem::path& secret) {
  std::vector<std::string> keys;
  for (const auto& entry : std::filesystem::directory_iterator(secret)) {
    if (const std::string key = entry.path().filename(); !key.starts_with("..")) keys.push_back(key);
  }
  const std::string text = valueIn(secret, keys.size() == 1 ? keys.front() : "url");
  if (text.empty()) throw std::runtime_error("the Secret is missing, or has no key `url`");
  const auto url = net::parseUrl(text);
  if (!url || !url->scheme.starts_with("http")) throw std::runtime_error("the Secret holds no http or https URL");
  return *url;
}

}  // namespace

std::string chatMessage(std::string_view text) {
  // Mattermost and Discord take a bare @everyone for a mention. A space of no width ends that.
  static const std::map<char, std::string> kEscapes{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'@', "@\u200b"}};
  std::string escaped;
  for (const char c : text) escaped += kEscapes.contains(c) ? kEscapes.at(c) : std::string(1, c);
  return dumpJson({{"text", escaped}, {"mrkdwn", false}, {"parse", "none"}, {"unfurl_links", false}});
}

void postToWebhook(const std::filesystem::path& secret, std::string_view text) {
  const net::Url url = webhookOf(secret);
  kube::BlockingClient client({.server = url.scheme + "://" + url.authority(),
                               .caPem = valueIn(secret, "ca.crt"),
                               .proxyUrl = valueIn(secret, "proxy")});
  kube::Request request{"POST", url.path.starts_with('/') ? url.path : "/" + url.path, chatMessage(text), {}, 15s};
  if (!url.user.empty()) request.headers["Authorization"] = url.basicCredentials();
  for (int tries = 1;; ++tries) {
    const kube::Response response = client.send(request);
    if (response.ok()) return;
    // The answer's body may repeat the path.
    if (!response.transient() || tries == kWebhookTries)
      throw std::runtime_error(response.status == 0 ? response.body
                                                    : "the webhook answered " + std::to_string(response.status));
    const Duration asked = std::min<Duration>(response.retryAfter.value_or(0s), kLongestWebhookPause);
    std::this_thread::sleep_for(std::max(asked, exponentialDelay(2s, tries - 1, kLongestWebhookPause)));
  }
}

}  // namespace trainingjob
