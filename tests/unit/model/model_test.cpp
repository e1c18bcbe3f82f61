#include <gtest/gtest.h>

#include "model/capability.hpp"
#include "model/fact.hpp"

namespace cuwhy {
namespace {

TEST(Version, ComparesByNumber) {
    EXPECT_LT(*Version::parse("2.9.1+cu128"), *Version::parse("2.10"));
    EXPECT_EQ(*Version::parse("v12"), (Version{12, 0}));
    EXPECT_TRUE(Version::parse("2.5.1")->within({2, 5}));
    EXPECT_FALSE(Version::parse("2.50")->within({2, 5}));
    EXPECT_FALSE(Version::parse("none"));
    EXPECT_FALSE(Version::parse("99999999999999999999"));
}

TEST(Capability, ReadsEverySpelling) {
    for (const auto* text : {"12.0", "120", "sm_120", "SM120", "compute_120f"}) {
        EXPECT_EQ(ComputeCapability::parse(text), (ComputeCapability{12, 0})) << text;
    }
    EXPECT_FALSE(ComputeCapability::parse("5090"));
}

TEST(Facts, TheMostTrustedComesFirst) {
    const Facts facts({{"driver.version", "470", Origin::claimed},
                       {"driver.version", "535", Origin::printed},
                       {"driver.version", "550", Origin::printed}});
    EXPECT_EQ(facts.value("driver.version"), "535");
    EXPECT_TRUE(facts.holds("driver.version=470"));
    EXPECT_EQ(facts.value("gpu.name"), "");
}

}  // namespace
}  // namespace cuwhy
