#pragma once

namespace ingot::runtime {

/// A Queue derives from this too if it can tell, at next to no cost, that all its commands have finished.
class Pollable {
public:
  virtual bool isIdle() = 0;

protected:
  ~Pollable() = default;
};

} // namespace ingot::runtime
