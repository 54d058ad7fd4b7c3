#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

namespace NS {

template <class Class>
class SharedPtr {
public:
  SharedPtr() = default;
  SharedPtr(std::nullptr_t) noexcept {}
  SharedPtr(const SharedPtr& other) noexcept : object_(retained(other.object_)) {}
  SharedPtr(SharedPtr&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  template <class Derived, class = std::enable_if_t<std::is_convertible_v<Derived*, Class*>>>
  SharedPtr(const SharedPtr<Derived>& other) noexcept : object_(retained(other.get())) {}
  ~SharedPtr() { reset(); }

  SharedPtr& operator=(SharedPtr other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  Class* get() const { return object_; }
  Class* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

  void reset() {
    if (Class* object = std::exchange(object_, nullptr))
      object->release();
  }
  /// Forgets the object without releasing it.
  void detach() { object_ = nullptr; }

private:
  template <class T>
  friend SharedPtr<T> TransferPtr(T* object);
  template <class T>
  friend SharedPtr<T> RetainPtr(T* object);

  static Class* retained(Class* object) {
    if (object)
      object->retain();
    return object;
  }

  Class* object_ = nullptr;
};

/// Takes over the caller's reference.
template <class Class>
SharedPtr<Class> TransferPtr(Class* object) {
  SharedPtr<Class> pointer;
  pointer.object_ = object;
  return pointer;
}

template <class Class>
SharedPtr<Class> RetainPtr(Class* object) {
  return TransferPtr(SharedPtr<Class>::retained(object));
}

template <class Left, class Right>
bool operator==(const SharedPtr<Left>& left, const SharedPtr<Right>& right) {
  return left.get() == right.get();
}

template <class Left, class Right>
bool operator!=(const SharedPtr<Left>& left, const SharedPtr<Right>& right) {
  return !(left == right);
}

} // namespace NS
