#include "notifier/webhook.h"

#include <re2/re2.h>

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

std::string escaped(std::string_view text, const std::map<char, std::string>& escapes) {
  std::string result;
  for (const char c : text) result += escapes.contains(c) ? escapes.at(c) : std::string(1, c);
  return result;
}

// A space of no width ends a mention such as @everyone or <users/all>, and a link such as [text](URL).
Json forDiscord(std::string_view text) {
  constexpr std::size_t kLongest = 2000;
  const std::string plain = escaped(text, {{']', "]\u200b"}, {'*', "\\*"}, {'_', "\\_"}, {'\\', "\\\\"}});
  return {{"content", firstCharacters(plain, kLongest)}, {"allowed_mentions", {{"parse", Json::array()}}}};
}

// It refuses any field that it does not know.
Json forGoogleChat(std::string_view text) { return {{"text", escaped(text, {{'<', "<\u200b"}})}}; }

// A workflow takes only a card, and a TextRun is the part of one that has no Markdown.
Json forTeams(std::string_view text) {
  const Json run{{"type", "TextRun"}, {"text", text}};
  const Json block{{"type", "RichTextBlock"}, {"inlines", Json::array({run})}};
  const Json card{{"type", "AdaptiveCard"}, {"version", "1.2"}, {"body", Json::array({block})}};
  const Json attachment{{"contentType", "application/vnd.microsoft.card.adaptive"}, {"content", card}};
  return {{"type", "message"}, {"attachments", Json::array({attachment})}};
}

// Mattermost takes this form too.
Json forSlack(std::string_view text) {
  const std::string plain = escaped(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'@', "@\u200b"}});
  return {{"text", plain}, {"mrkdwn", false}, {"parse", "none"}, {"unfurl_links", false}};
}

}  // namespace

std::string chatMessage(const net::Url& webhook, std::string_view text) {
  const auto isAt = [&](const char* domains) {
    return RE2::FullMatch(webhook.host, std::string(R"((?i)(.*\.)?()") + domains + ")");
  };
  if (isAt(R"(discord(app)?\.com)") && !contains(webhook.path, "/slack")) return dumpJson(forDiscord(text));
  if (isAt(R"(chat\.googleapis\.com)")) return dumpJson(forGoogleChat(text));
  if (isAt(R"(logic\.azure\.com|api\.powerplatform\.com|webhook\.office\.com)")) return dumpJson(forTeams(text));
  return dumpJson(forSlack(text));
}

void postToWebhook(const std::filesystem::path& secret, std::string_view text) {
  const net::Url url = webhookOf(secret);
  kube::BlockingClient client({.server = url.scheme + "://" + url.authority(),
                               .caPem = valueIn(secret, "ca.crt"),
                               .proxyUrl = valueIn(secret, "proxy")});
  kube::Request request{"POST", url.path.starts_with('/') ? url.path : "/" + url.path, chatMessage(url, text), {}, 15s};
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
