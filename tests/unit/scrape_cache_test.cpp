#include "server/scrape_cache.h"

#include <gtest/gtest.h>

#include <set>

namespace trainingjob {
namespace {

struct Scraping : testing::Test {
  Duration now = 1h;
  int renderings = 0;
  ScrapeCache cache{[this] { return now; },
                    [this] {
                      now += 100ms;
                      return std::to_string(++renderings);
                    }};
};

TEST_F(Scraping, AFewScrapersEachGetFreshText) {
  for (int scrape = 1; scrape <= 30; ++scrape) {
    EXPECT_EQ(*cache.text(), std::to_string(scrape));
    if (scrape % 3 == 0) now += 15s;
  }
}

TEST_F(Scraping, AFloodTakesATenthOfTheTime) {
  for (const Duration end = now + 100s; now < end; now += 1ms) cache.text();
  EXPECT_NEAR(renderings, 103, 3);
}

TEST_F(Scraping, SlowReadersShareATextForTenSeconds) {
  std::set<std::shared_ptr<const std::string>> beingSent;
  for (const Duration end = now + 60s; now < end; now += 1s) beingSent.insert(cache.text());
  EXPECT_EQ(beingSent.size(), 6);
}

}  // namespace
}  // namespace trainingjob
