#include <gmock/gmock.h>
#include <sched.h>
#include <sys/mman.h>

#include <cstring>
#include <thread>

#include "platform/cores.hpp"
#include "platform/memory.hpp"
#include "support/scoped_variable.hpp"
#include "support/temporary_folder.hpp"

namespace burro::testing {
namespace {

using ::testing::HasSubstr;

constexpr int64_t mebibyte = 1 << 20;

// A machine with 8 cores of 2 threads each and 8000 MiB available, and the files that describe it.
class Limits : public ::testing::Test {
 protected:
  Limits() {
    root.write("proc/meminfo",
               "MemTotal:       16384000 kB\nMemFree:  1024 kB\nMemAvailable:    8192000 kB\n");
  }

  void join_version_2(const std::string& group, const std::string& top_of_mount = "/") {
    root.write("proc/self/cgroup", "0::" + group + "\n");
    root.write("proc/self/mountinfo",
               "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
               "30 22 0:26 " +
                   top_of_mount + " /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
  }

  // As on hosts that also mount version 2, without controllers.
  void join_version_1(const std::string& group, const std::string& top_of_mount = "/") {
    root.write("proc/self/cgroup",
               "5:cpuset:/\n4:memory:" + group + "\n3:cpu,cpuacct:" + group + "\n0::/\n");
    root.write("proc/self/mountinfo",
               "31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
               "32 30 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
               "33 30 0:29 " +
                   top_of_mount +
                   " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                   "34 30 0:30 " +
                   top_of_mount + " /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n");
  }

  void set(const std::string& file, const std::string& content) {
    root.write("sys/fs/cgroup/" + file, content + "\n");
  }

  static std::string mib(int64_t amount) { return std::to_string(amount * mebibyte); }
  int threads() const { return detect_cores(root.path()).default_threads; }
  MemoryBudget budget() const { return memory_budget(std::nullopt, root.path()); }

  TemporaryFolder root;
  ScopedVariable topology{"HWLOC_SYNTHETIC", "package:2 core:4 pu:2"};
};

TEST_F(Limits, UsesPhysicalCoresWithoutAQuota) {
  join_version_2("/");
  set("cpu.max", "max 100000");
  const Cores cores = detect_cores(root.path());
  EXPECT_EQ(cores.logical, 16);
  EXPECT_EQ(cores.physical, 8);
  EXPECT_EQ(cores.default_threads, 8);
  EXPECT_EQ(cores.reason, "one per physical core");
}

TEST_F(Limits, RoundsTheQuotaDownButNotToZero) {
  join_version_2("/");
  set("cpu.max", "290000 100000");
  EXPECT_EQ(threads(), 2);
  EXPECT_EQ(detect_cores(root.path()).reason, "the cgroup's quota is 2.9 CPUs");
  set("cpu.max", "10000 100000");
  EXPECT_EQ(threads(), 1);
  set("cpu.max", "600000 50000");
  EXPECT_EQ(threads(), 8);
}

TEST_F(Limits, ObeysTheQuotaOfAParent) {
  join_version_2("/user.slice/a:b.scope/job");
  set("user.slice/cpu.max", "500000 100000");
  set("user.slice/a:b.scope/cpu.max", "300000 100000");
  set("user.slice/a:b.scope/job/cpu.max", "max 100000");
  set("system.slice/cpu.max", "100000 100000");
  EXPECT_EQ(threads(), 3);
}

TEST_F(Limits, ReadsAVersion1Quota) {
  join_version_1("/jobs/one");
  set("cpu,cpuacct/jobs/cpu.cfs_quota_us", "200000");
  set("cpu,cpuacct/jobs/cpu.cfs_period_us", "50000");
  set("cpu,cpuacct/jobs/one/cpu.cfs_quota_us", "-1");
  set("cpu,cpuacct/jobs/one/cpu.cfs_period_us", "100000");
  EXPECT_EQ(threads(), 4);
}

TEST_F(Limits, FindsItsGroupWhenAContainerMountsOnlyAPartOfTheTree) {
  join_version_1("/machine/box\\x2d1/job", "/machine/box\\134x2d1");
  set("cpu,cpuacct/job/cpu.cfs_quota_us", "200000");
  set("cpu,cpuacct/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(threads(), 2);
}

TEST_F(Limits, StaysInsideTheMountWhenItsGroupIsOutsideTheNamespace) {
  join_version_2("/../other");
  set("cpu.max", "300000 100000");
  set("../other/cpu.max", "100000 100000");
  EXPECT_EQ(threads(), 3);
}

TEST_F(Limits, PassesOverTheMountOfAnotherGroup) {
  root.write("proc/self/cgroup", "0::/box\n");
  root.write("proc/self/mountinfo",
             "30 22 0:26 /other /watched rw - cgroup2 cgroup2 rw\n"
             "31 22 0:26 /box /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  root.write("watched/cpu.max", "100000 100000\n");
  set("cpu.max", "300000 100000");
  EXPECT_EQ(threads(), 3);
}

TEST_F(Limits, GoesByTheMountThatLiesOnTop) {
  root.write("proc/self/cgroup", "0::/box/job\n");
  root.write("proc/self/mountinfo",
             "30 22 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
             "31 30 0:26 /box /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
  set("job/cpu.max", "300000 100000");
  EXPECT_EQ(threads(), 3);
}

TEST_F(Limits, BudgetCountsTheKernelsCacheOfNamesAsFree) {
  join_version_2("/");
  set("memory.max", mib(1000));
  set("memory.current", mib(900));
  set("memory.stat", "slab_reclaimable " + mib(700) + "\nslab_unreclaimable " + mib(50));
  EXPECT_EQ(budget().bytes, 800 * mebibyte);
}

TEST_F(Limits, IgnoresFilesThatMakeNoSense) {
  join_version_2("/");
  set("cpu.max", "100000 0");
  set("memory.max", "plenty");
  EXPECT_EQ(threads(), 8);
  EXPECT_EQ(budget().bytes, 8000 * mebibyte);
  root.write("proc/self/cgroup", "\n:\nnonsense");
  root.write("proc/self/mountinfo", "- cgroup2\n\n");
  EXPECT_EQ(threads(), 8);
}

TEST_F(Limits, BudgetIsTheLesserOfAvailableRamAndTheUsersLimit) {
  EXPECT_EQ(budget().bytes, 8000 * mebibyte);
  EXPECT_EQ(budget().reason, "available RAM");
  EXPECT_EQ(memory_budget(9000 * mebibyte, root.path()).bytes, 8000 * mebibyte);
  EXPECT_EQ(memory_budget(100 * mebibyte, root.path()).bytes, 100 * mebibyte);
}

TEST_F(Limits, BudgetCountsCachedFilesAsFreeButNotSharedMemory) {
  join_version_2("/");
  set("memory.max", mib(4096));
  set("memory.high", "max");
  set("memory.current", mib(4000));
  set("memory.stat", "anon " + mib(900) + "\nfile " + mib(3100) + "\nshmem " + mib(100) +
                         "\ninactive_file " + mib(2000) + "\nactive_file " + mib(1000));
  EXPECT_EQ(budget().bytes, 3096 * mebibyte);
  EXPECT_THAT(budget().reason, HasSubstr("cgroup's limit of 4.0 GiB"));
  set("memory.high", mib(2048));
  EXPECT_EQ(budget().bytes, 1048 * mebibyte);
  set("memory.high", mib(500));
  EXPECT_EQ(budget().bytes, 0);
}

TEST_F(Limits, BudgetObeysAParentThatSiblingsHaveFilled) {
  join_version_2("/pod/box");
  set("pod/memory.max", mib(4000));
  set("pod/memory.current", mib(3500));
  set("pod/box/memory.max", mib(2000));
  set("pod/box/memory.current", mib(10));
  EXPECT_EQ(budget().bytes, 500 * mebibyte);
}

TEST_F(Limits, BudgetReadsVersion1AndItsHiddenParents) {
  join_version_1("/docker/box", "/docker/box");
  set("memory/memory.limit_in_bytes", "9223372036854771712");
  set("memory/memory.usage_in_bytes", mib(700));
  EXPECT_EQ(budget().reason, "available RAM");
  set("memory/memory.stat", "inactive_file 0\nhierarchical_memory_limit " + mib(1000) +
                                "\ntotal_inactive_file " + mib(400) + "\ntotal_active_file " +
                                mib(100));
  EXPECT_EQ(budget().bytes, 800 * mebibyte);
}

TEST(ThisMachine, HasABudgetEvenWithoutProc) {
  const MemoryBudget installed = memory_budget(std::nullopt, TemporaryFolder().path());
  EXPECT_EQ(installed.reason, "installed RAM");
  EXPECT_GT(memory_budget().bytes, 0);
  EXPECT_LE(memory_budget().bytes, installed.bytes);
}

TEST(ThisMachine, RemembersThePeakOfResidentMemory) {
  const int64_t bytes = peak_resident_bytes() + 32 * mebibyte;
  void* block = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(block, MAP_FAILED);
  std::memset(block, 1, bytes);
  ::munmap(block, bytes);
  EXPECT_GE(peak_resident_bytes(), bytes);
}

#ifdef __linux__
TEST(ThisMachine, CountsOnlyTheCoresInTheAffinityMask) {
  cpu_set_t mask;
  ASSERT_EQ(::sched_getaffinity(0, sizeof(mask), &mask), 0);
  EXPECT_EQ(detect_cores().logical, CPU_COUNT(&mask));
  std::thread([&] {
    const int current = ::sched_getcpu();
    CPU_ZERO(&mask);
    CPU_SET(current, &mask);
    ASSERT_EQ(::sched_setaffinity(0, sizeof(mask), &mask), 0);
    const Cores cores = detect_cores();
    EXPECT_EQ(cores.logical, 1);
    EXPECT_EQ(cores.default_threads, 1);
  }).join();
}
#endif

}  // namespace
}  // namespace burro::testing
