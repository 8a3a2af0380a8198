#pragma once

#include <filesystem>
#include <string>

#include "net/url.h"

namespace trainingjob {

// The body of a post, in the form that the URL's chat takes. The text can mention nobody, and hide no link.
std::string chatMessage(const net::Url& webhook, std::string_view text);

// Posts the text to the webhook that a mounted Secret names, and tries again for a minute if that may help.
// Throws std::runtime_error, in words that do not give the URL's path away.
void postToWebhook(const std::filesystem::path& secret, std::string_view text);

}  // namespace trainingjob
