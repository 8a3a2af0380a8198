#include <gtest/gtest.h>

#include "controller/report_endpoint.h"

namespace trainingjob {
namespace {

TEST(Routes, OnlyTheExactPathsAreKnown) {
  const std::string job = "/v1/namespaces/team/trainingjobs/attempts";
  EXPECT_EQ(parseRoute(job + "/report")->attempt, std::nullopt);
  EXPECT_EQ(parseRoute(job + "/attempts/12/report")->attempt, 12);
  EXPECT_EQ(parseRoute(job + "/attempts/12/report")->jobName, "attempts");
  EXPECT_TRUE(parseRoute(job + "/directive")->awaitsDirective);
  for (const char* tail : {"", "/", "/report/", "/attempts/x/report", "/attempts/01/report", "/attempts/1/directive"})
    EXPECT_FALSE(parseRoute(job + tail)) << tail;
}

}  // namespace
}  // namespace trainingjob
