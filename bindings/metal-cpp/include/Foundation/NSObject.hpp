// Cocoa's rule of ownership holds: what comes from a method named alloc, new, copy or Create is the caller's
// to release, and anything else belongs to another object or to the innermost autorelease pool.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#pragma GCC visibility push(default)
namespace NS {

using Integer = std::intptr_t;
using UInteger = std::uintptr_t;
using TimeInterval = double;

struct Range {
  static Range Make(UInteger location, UInteger length) { return {location, length}; }
  Range(UInteger location, UInteger length) : location(location), length(length) {}

  UInteger location;
  UInteger length;
};

class Object {
public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  // As in Objective-C, these three may be called on a null pointer.
  Object* retain();
  void release();
  Object* autorelease();
  UInteger retainCount() const { return references_; }

protected:
  Object() = default;
  virtual ~Object() = default;

private:
  std::atomic<UInteger> references_{1};
};

template <class Class, class Base = Object>
class Referencing : public Base {
public:
  Class* retain() { return static_cast<Class*>(Object::retain()); }
  Class* autorelease() { return static_cast<Class*>(Object::autorelease()); }
};

/// A class that programs make with `alloc()->init()`.
template <class Class>
class Allocating : public Referencing<Class> {
public:
  static Class* alloc() { return new Class; }
  Class* init() { return static_cast<Class*>(this); }
};

/// Holds what this thread autoreleases from its init() to its release.
class AutoreleasePool : public Allocating<AutoreleasePool> {
public:
  AutoreleasePool* init();
  void drain() { release(); }
  void addObject(Object* object) { object->autorelease(); }

protected:
  ~AutoreleasePool() override;

private:
  size_t start_ = SIZE_MAX;
};

} // namespace NS
#pragma GCC visibility pop
