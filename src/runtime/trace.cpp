#include "runtime/trace.h"

#include "runtime/environment.h"
#include "runtime/refuse.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace ingot::runtime::trace {
namespace {

using Microseconds = std::chrono::duration<double, std::micro>;

std::string quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Events go straight to the file, so that memory stays flat and a crash loses none.
class Writer {
public:
  explicit Writer(std::string path)
      : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (file_ < 0)
      refuse("INGOT_TRACE: cannot write '{}': {}", path_, std::generic_category().message(errno));
    append(
        fmt::format(R"([{{"ph":"M","name":"process_name","pid":{},"args":{{"name":"Ingot"}}}})", process_));
  }

  uint32_t addTrack(std::string_view name) {
    const std::lock_guard lock(mutex_);
    const uint32_t track = ++trackCount_;
    append(fmt::format(",\n"
                       R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                       process_, track, quoted(name)));
    return track;
  }

  void record(uint32_t track, Category category, std::string_view name, Interval interval) {
    constexpr const char* categories[] = {"compile", "cache", "transfer", "launch", "graph"};
    const double duration = Microseconds(interval.duration).count();
    const std::lock_guard lock(mutex_);
    append(fmt::format(",\n"
                       R"({{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f}}})",
                       categories[size_t(category)], quoted(name), process_, track,
                       Microseconds(interval.start - origin_).count(), duration));
    if (category == Category::Launch)
      kernels_[std::string(name)].add(duration);
  }

  void finish() {
    if (getpid() != process_)
      return;
    const std::lock_guard lock(mutex_);
    append("\n]\n");
    if (failure_)
      fmt::print(stderr, "ingot: the trace in '{}' is incomplete: {}\n", path_, failure_.message());
    close(std::exchange(file_, -1));
    printSummary();
  }

private:
  struct Totals {
    uint64_t launches = 0;
    double sum = 0;
    double least = INFINITY;
    double most = 0;

    void add(double duration) {
      ++launches;
      sum += duration;
      least = std::min(least, duration);
      most = std::max(most, duration);
    }
  };

  void append(std::string_view text) {
    // A forked child shares the file, and would write past its end.
    while (!text.empty() && file_ >= 0 && !failure_ && getpid() == process_) {
      if (const ssize_t written = write(file_, text.data(), text.size()); written >= 0)
        text.remove_prefix(written);
      else if (errno != EINTR)
        failure_.assign(errno, std::generic_category());
    }
  }

  void printSummary() const {
    std::vector<std::pair<std::string, Totals>> rows(kernels_.begin(), kernels_.end());
    std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.sum; });
    fmt::print(stderr, "{:>10} {:>12} {:>12} {:>12} {:>12}  kernel\n", "launches", "total ms", "mean us",
               "least us", "most us");
    for (const auto& [name, totals] : rows)
      fmt::print(stderr, "{:>10} {:>12.3f} {:>12.1f} {:>12.1f} {:>12.1f}  {}\n", totals.launches,
                 totals.sum / 1000, totals.sum / double(totals.launches), totals.least, totals.most, name);
  }

  const std::string path_;
  int file_;
  const pid_t process_ = getpid();
  const std::chrono::steady_clock::time_point origin_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  std::error_code failure_;
  uint32_t trackCount_ = 0;
  std::map<std::string, Totals> kernels_;
};

/// Never destroyed, since other threads may still report while the process exits.
Writer* writer() {
  static Writer* const instance = []() -> Writer* {
    const std::optional<std::string> path = environmentText("INGOT_TRACE");
    if (!path)
      return nullptr;
    auto* made = new Writer(*path);
    std::atexit([] { writer()->finish(); });
    return made;
  }();
  return instance;
}

} // namespace

bool isOn() {
  return writer() != nullptr;
}

uint32_t addTrack(std::string_view name) {
  return writer()->addTrack(name);
}

void record(uint32_t track, Category category, std::string_view name, Interval interval) {
  writer()->record(track, category, name, interval);
}

Scope::Scope(Category category, std::string_view action, std::string_view subject) : category_(category) {
  if (!isOn())
    return;
  name_ = fmt::format("{} {}", action, subject);
  start_ = std::chrono::steady_clock::now();
}

Scope::~Scope() {
  if (name_.empty())
    return;
  thread_local const uint32_t track = addTrack("host thread");
  record(track, category_, name_, {start_, std::chrono::steady_clock::now() - start_});
}

} // namespace ingot::runtime::trace
