// Asynchronous userfaultfd write-protection has the kernel note a write and go on, and PAGEMAP_SCAN reads and
// renews that in one step. See Linux's Documentation/admin-guide/mm/pagemap.rst.
#include "devices/cuda/host_pages.h"

#include "core/arithmetic.h"

#include <ingot/error.h>

#include <fmt/format.h>

#include <array>
#include <span>

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace ingot::cuda {
namespace {

// From headers newer than Debian 12's.
constexpr uint64_t protectUnpopulated = 1 << 13, protectAsynchronously = 1 << 15;
constexpr uint64_t pageIsWritten = 1 << 1;
constexpr uint64_t protectMatching = 1 << 0, requireAsynchronous = 1 << 1;

struct PageRegion {
  uint64_t start, end, categories;
};

struct ScanRequest {
  uint64_t size = sizeof(ScanRequest);
  uint64_t flags, start, end, walkEnd, regions, regionCount, maxPages;
  uint64_t invertedCategories, requiredCategories, anyCategories, returnedCategories;
};

constexpr unsigned long pagemapScan = _IOWR('f', 16, ScanRequest);

constexpr uint64_t hugePageSize = 2 << 20;
/// Moving this much more costs about as much as another transfer.
constexpr uint64_t bridgedGap = 128 << 10;

uint64_t pageSize() {
  static const uint64_t size = sysconf(_SC_PAGESIZE);
  return size;
}

struct Tracker {
  Tracker() {
    uffdio_api api{.api = UFFD_API, .features = protectUnpopulated | protectAsynchronously};
    isUsable = ioctl(faults, UFFDIO_API, &api) == 0 && pagemap >= 0;
  }

  int faults = static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY));
  int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  bool isUsable;
};

const Tracker& tracker() {
  static const Tracker instance;
  return instance;
}

bool startTracking(const std::byte* data, uint64_t size) {
  uffdio_register request{.range = {reinterpret_cast<uint64_t>(data), size}, .mode = UFFDIO_REGISTER_MODE_WP};
  return tracker().isUsable && ioctl(tracker().faults, UFFDIO_REGISTER, &request) == 0;
}

} // namespace

HostPages::HostPages(uint64_t size, Tracking tracking) : size_(size) {
  // Huge pages are far quicker to pin and to scan.
  const uint64_t alignment = size >= hugePageSize ? hugePageSize : pageSize();
  const uint64_t rounded = roundUp(size, alignment);
  mappedSize_ = rounded + alignment - pageSize();
  mapping_ = mmap(nullptr, mappedSize_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping_ == MAP_FAILED)
    throw OutOfMemoryError(fmt::format("Buffer::data: out of host memory for a mirror of {} bytes", size));
  data_ = reinterpret_cast<std::byte*>(roundUp(reinterpret_cast<uint64_t>(mapping_), alignment));
  if (alignment == hugePageSize)
    madvise(data_, rounded, MADV_HUGEPAGE);
  isTracked_ = tracking == Tracking::IfPossible && startTracking(data_, rounded);
}

HostPages::~HostPages() {
  munmap(mapping_, mappedSize_);
}

std::vector<Span> HostPages::takeWritten(const Span& span) {
  if (!isTracked_)
    return {span};
  // Protecting part of a huge page would split it.
  const uint64_t unit = size_ >= hugePageSize ? hugePageSize : pageSize();
  const Span pages{span.begin / unit * unit, roundUp(span.end, unit)};
  const auto base = reinterpret_cast<uint64_t>(data_);
  std::array<PageRegion, 64> regions;
  ScanRequest request{.flags = protectMatching | requireAsynchronous,
                      .start = base + pages.begin,
                      .end = base + pages.end,
                      .regions = reinterpret_cast<uint64_t>(regions.data()),
                      .regionCount = regions.size(),
                      .requiredCategories = pageIsWritten,
                      .returnedCategories = pageIsWritten};
  std::vector<Span> written;
  for (; request.start < request.end; request.start = request.walkEnd) {
    const int count = ioctl(tracker().pagemap, pagemapScan, &request);
    if (count < 0)
      return {{pages.begin, std::min(pages.end, size_)}};
    for (const PageRegion& region : std::span(regions).first(count)) {
      const Span found{region.start - base, std::min(region.end - base, size_)};
      if (found.isEmpty())
        continue;
      if (written.empty() || found.begin > written.back().end + bridgedGap)
        written.emplace_back();
      written.back().include(found);
    }
  }
  return written;
}

} // namespace ingot::cuda
