#include "core/program.h"
#include "devices/portable/archive.h"
#include "runtime/child_process.h"
#include "runtime/disk_cache.h"
#include "support/environment.h"
#include "support/mutation.h"

#include <gmock/gmock.h>

#include <csignal>
#include <fstream>
#include <thread>

#include <sys/resource.h>

namespace ingot::test {
namespace {

namespace fs = std::filesystem;
using runtime::disk_cache::load;
using runtime::disk_cache::store;

runtime::Digest key(int number) {
  return runtime::digestOf(std::to_string(number));
}

class DiskCache : public testing::Test {
protected:
  std::vector<fs::path> files() const {
    std::vector<fs::path> found;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.path()))
      if (entry.is_regular_file())
        found.push_back(entry);
    return found;
  }

  const TemporaryFolder folder;
  const ScopedVariable location{"INGOT_CACHE_DIR", folder.path()};
};

TEST_F(DiskCache, GivesBackWhatWasStoredAndOnlyToItsUser) {
  store(key(1), "one");
  EXPECT_EQ(load(key(1)), "one");
  EXPECT_EQ(load(key(2)), std::nullopt);
  const fs::path entry = files().at(0);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fs::status(entry.parent_path()).permissions(), fs::perms::owner_all);

  fs::permissions(entry.parent_path(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(load(key(1)), std::nullopt);
}

TEST_F(DiskCache, TakesAnyDamageForAMiss) {
  store(key(1), "a value of some length");
  const fs::path entry = files().at(0);
  const std::string whole = contentsOf(entry);
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const std::string damaged = mutated(whole, random);
    std::ofstream(entry, std::ios::binary) << damaged;
    ASSERT_EQ(load(key(1)).has_value(), damaged == whole) << "round " << round;
  }
}

TEST_F(DiskCache, DoesNotTakeOneEntryForAnother) {
  store(key(1), "one");
  store(key(2), "two");
  const std::vector<fs::path> entries = files();
  fs::copy_file(entries.at(0), entries.at(1), fs::copy_options::overwrite_existing);
  EXPECT_NE(load(key(1)), "two");
  EXPECT_NE(load(key(2)), "one");
}

TEST_F(DiskCache, StaysWithinItsSizeAndSparesOtherFilesAndEntriesInUse) {
  const ScopedVariable size("INGOT_CACHE_SIZE", "1");
  const std::string other = folder.write("notes.txt", "mine");
  const std::string value(10'000, 'x');
  store(key(0), value);
  for (int i = 1; i < 400; ++i) {
    store(key(i), value);
    ASSERT_TRUE(load(key(0)));
    ASSERT_LE(files().size() * value.size(), 1 << 20);
    // The file system's clock is coarse.
    if (i % 20 == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(contentsOf(other), "mine");
}

TEST_F(DiskCache, DoesWithoutAFolderThatCannotBeMade) {
  const ScopedVariable belowAFile("INGOT_CACHE_DIR", folder.write("file", "") + "/cache");
  store(key(1), "one");
  EXPECT_EQ(load(key(1)), std::nullopt);
}

TEST_F(DiskCache, KeepsTheOldEntryAndLeavesNothingBehindWhenTheDiskFillsUp) {
  store(key(1), "old");
  EXPECT_TRUE(succeeds(startChild([] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit room{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &room);
    store(key(1), std::string(5000, 'x'));
    return load(key(1)) == "old";
  })));
  EXPECT_EQ(files().size(), 1);
}

TEST_F(DiskCache, IsSharedByEightProcessesOfWhichSomeAreKilled) {
  constexpr int keyCount = 4;
  const auto valueFor = [](int number) { return std::string(200'000 + number, char('a' + number)); };
  for (int number = 0; number < keyCount; ++number)
    store(key(number), valueFor(number));
  const auto rewrite = [&](int rounds) {
    return startChild([&] {
      for (int round = 0; round != rounds; ++round) {
        store(key(round % keyCount), valueFor(round % keyCount));
        if (const int other = (round + 1) % keyCount; load(key(other)) != valueFor(other))
          return false;
      }
      return true;
    });
  };

  std::vector<pid_t> survivors(4);
  std::ranges::generate(survivors, [&] { return rewrite(200); });
  for (int wave = 0; wave < 5; ++wave) {
    std::vector<pid_t> victims(4);
    std::ranges::generate(victims, [&] { return rewrite(-1); });
    for (const pid_t victim : victims) {
      std::this_thread::sleep_for(std::chrono::milliseconds(3));
      kill(victim, SIGKILL);
      waitpid(victim, nullptr, 0);
    }
  }
  for (const pid_t survivor : survivors)
    EXPECT_TRUE(succeeds(survivor));
  for (int number = 0; number < keyCount; ++number)
    EXPECT_TRUE(load(key(number)) == valueFor(number));
}

PortableKernel sampleKernel() {
  const TypeInfo field{.kind = TypeInfo::Kind::Scalar, .name = "half", .size = 2, .scalar = ScalarType::Half};
  const TypeInfo record{
      .kind = TypeInfo::Kind::Struct, .name = "Pair", .members = {{"a", 0, field}, {"b", 2, field}}};
  return {.info = {.name = "k",
                   .arguments = {{.name = "pairs", .index = 3, .type = record}},
                   .requiredThreadsPerThreadgroup = Size(8, 4)},
          .bitcode = std::string("BC\0\1", 4)};
}

TEST(Archive, KeepsEveryField) {
  const auto copy = portable::deserialize<PortableKernel>(portable::serialize(sampleKernel()));
  ASSERT_TRUE(copy);
  EXPECT_EQ(copy->info.arguments.at(0).index, 3);
  EXPECT_EQ(copy->info.arguments.at(0).type.members.at(1).type.scalar, ScalarType::Half);
  EXPECT_EQ(copy->info.requiredThreadsPerThreadgroup, Size(8, 4));
  EXPECT_EQ(copy->bitcode, sampleKernel().bitcode);
}

TEST(Archive, ReadsNoMoreThanItIsGiven) {
  const std::string whole = portable::serialize(sampleKernel());
  for (size_t size = 0; size < whole.size(); ++size)
    ASSERT_FALSE(portable::deserialize<PortableKernel>(whole.substr(0, size))) << size;
  std::mt19937 random(2);
  for (int round = 0; round < 5000; ++round) {
    const std::string damaged = mutated(whole, random);
    if (const auto kernel = portable::deserialize<PortableKernel>(damaged)) {
      ASSERT_EQ(portable::serialize(*kernel).size(), damaged.size()) << "round " << round;
    }
  }
}

} // namespace
} // namespace ingot::test
