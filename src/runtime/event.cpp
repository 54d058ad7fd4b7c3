#include <ingot/event.h>

#include "runtime/timeline.h"

namespace ingot {

Event::Event() : timeline_(std::make_shared<runtime::Timeline>()) {}

uint64_t Event::value() const {
  return timeline_->value();
}

void Event::signal(uint64_t value) const {
  timeline_->signal(value);
}

void Event::wait(uint64_t value) const {
  timeline_->wait(value);
}

bool Event::wait(uint64_t value, std::chrono::nanoseconds timeout) const {
  return timeline_->wait(value, timeout);
}

void Event::notify(uint64_t value, std::function<void()> function) const {
  timeline_->notify(value, std::move(function));
}

} // namespace ingot
