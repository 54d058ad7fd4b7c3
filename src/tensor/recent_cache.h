#pragma once

#include <list>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

namespace ingot::tensor {

/// Keeps the `capacity` values that were used last. It is safe to use from several threads.
template <typename Value>
class RecentCache {
public:
  explicit RecentCache(size_t capacity) : capacity_(capacity) {}

  /// `make` runs with no lock held. If two threads make the same value, both get the first.
  template <typename Make>
  Value get(std::string_view key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const Value* known = find(key))
      return *known;
    lock.unlock();
    Value value = make();
    Entries evicted;
    lock.lock();
    if (const Value* known = find(key))
      return *known;
    entries_.emplace_front(key, value);
    index_.emplace(entries_.front().first, entries_.begin());
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().first);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
    lock.unlock();
    return value;
  }

  size_t size() const {
    const std::lock_guard lock(mutex_);
    return entries_.size();
  }

private:
  using Entries = std::list<std::pair<std::string, Value>>;

  const Value* find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end())
      return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &found->second->second;
  }

  const size_t capacity_;
  mutable std::mutex mutex_;
  /// The latest first.
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
};

} // namespace ingot::tensor
