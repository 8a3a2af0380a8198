#include "base/secrets.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace trainingjob {
namespace {

TEST(Secrets, CredentialsAreMaskedByTheirPlace) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"401 for https://ann:p@ss@db.test/x", "401 for https://ann:***@db.test/x"},
      {"clone https://ghp_0123456789abcdef@git.test/r", "clone https://***@git.test/r"},
      {"GET /o?X-Amz-Signature=ab12&partNumber=3&sig=x%2By", "GET /o?X-Amz-Signature=***&partNumber=3&sig=***"},
      {"{'Authorization': 'Bearer abcdef0123456789'}", "{'Authorization': 'Bearer ***'}"},
      {"X-Api-Key: 0123456789abcdef was refused", "X-Api-Key: *** was refused"},
      {"login(token='hf_0123456789abcdef')", "login(token='***')"},
      {"http://host.test:8080/a and git@git.test:r", ""},
      {"Unexpected token: foo; pad_token='<|endoftext|>'; KeyError: 'token'", ""},
  };
  for (const auto& [text, masked] : cases) EXPECT_EQ(maskCredentials(text), masked.empty() ? text : masked);
}

TEST(Secrets, ValuesAreMaskedByWhereTheyComeFrom) {
  const std::map<std::string, std::string> environment{{"DB", "first-line\nsecond-line\n"},
                                                       {"HF_TOKEN", "by-its-name"},
                                                       {"WHOLE", "of-a-whole-secret"},
                                                       {"MODEL", "resnet-50"},
                                                       {"FLAG", "true"},
                                                       {"HOME", "/home/user"},
                                                       {"CUDA_VERSION", "12.4.1"}};
  const std::string text = "second-line by-its-name of-a-whole-secret resnet-50 true /home/user 12.4.1";
  EXPECT_EQ(Secrets(environment, {{"DB", "FLAG"}}).mask(text),
            "*** *** of-a-whole-secret resnet-50 true /home/user 12.4.1");
  EXPECT_EQ(Secrets(environment, {{}, true, {"MODEL"}}).mask(text), "*** *** *** resnet-50 true /home/user 12.4.1");
}

TEST(Secrets, AValueIsMaskedInTheFormsThatErrorsGiveIt) {
  const Secrets secrets({{"HOOK", "https://chat.test/services/T0/B0/hush"}, {"PASS", R"(hush\hush)"}},
                        {{"HOOK", "PASS"}});
  EXPECT_EQ(secrets.mask(R"(with url: /services/T0/B0/hush for 'hush\\hush')"), "with url: *** for '***'");
}

TEST(Text, PrintableDropsWhatReversesText) {
  std::string text = "ab";
  for (const char last : {'\xaa', '\xae', '\x8f'}) text.insert(1, {'\xe2', '\x80', last});
  EXPECT_EQ(printable(text + "\xd7\x90", 99), "ab\xd7\x90");
}

}  // namespace
}  // namespace trainingjob
