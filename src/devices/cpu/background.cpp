#include "devices/cpu/background.h"

#include "devices/cpu/process.h"

#include <condition_variable>
#include <deque>
#include <mutex>

namespace ingot::cpu {
namespace {

class BackgroundThreads {
public:
  void run(std::function<void()> task) {
    std::unique_lock lock(mutex_);
    if (tasks_.size() >= idleCount_) {
      startThread("ingot stream", [this] { serve(); });
      ++idleCount_;
    }
    tasks_.push_back(std::move(task));
    lock.unlock();
    posted_.notify_one();
  }

private:
  static constexpr std::chrono::seconds idleLifetime{5};

  void serve() {
    std::unique_lock lock(mutex_);
    while (posted_.wait_for(lock, idleLifetime, [&] { return !tasks_.empty(); })) {
      std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      --idleCount_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      ++idleCount_;
    }
    --idleCount_;
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
  size_t idleCount_ = 0;
};

} // namespace

void runInBackground(std::function<void()> task) {
  ofThisProcess<BackgroundThreads>().run(std::move(task));
}

} // namespace ingot::cpu
