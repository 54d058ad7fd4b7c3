#include "objects.h"

#include <fmt/format.h>

using ingot::mtl::isNil;

namespace NS {
namespace {

/// The objects of all this thread's pools, the innermost last. What no pool holds goes with the thread.
struct PoolStack {
  ~PoolStack() {
    drainTo(0);
    isGone = true;
  }

  void drainTo(size_t start) {
    while (objects.size() > start) {
      Object* object = objects.back();
      objects.pop_back();
      object->release();
    }
  }

  std::vector<Object*> objects;
  /// The destructors of other thread-local objects may still use pools.
  static thread_local inline bool isGone = false;
};

PoolStack& poolStack() {
  thread_local PoolStack stack;
  thread_local PoolStack* late = nullptr;
  if (!PoolStack::isGone)
    return stack;
  return *(late = late ? late : new PoolStack);
}

} // namespace

Object* Object::retain() {
  if (!isNil(this))
    references_.fetch_add(1, std::memory_order_relaxed);
  return this;
}

void Object::release() {
  if (!isNil(this) && references_.fetch_sub(1, std::memory_order_acq_rel) == 1)
    delete this;
}

Object* Object::autorelease() {
  if (!isNil(this))
    poolStack().objects.push_back(this);
  return this;
}

AutoreleasePool* AutoreleasePool::init() {
  start_ = poolStack().objects.size();
  return this;
}

AutoreleasePool::~AutoreleasePool() {
  poolStack().drainTo(start_);
}

String* Number::stringValue() const {
  return ingot::mtl::makeString(isInteger_ ? fmt::format("{:.0f}", value_)
                                           : fmt::format("{:#}", doubleValue()));
}

Array* Array::init(const Object* const* objects, UInteger count) {
  for (UInteger index = 0; index < count; ++index)
    objects_.push_back(ingot::mtl::retained(objects[index]));
  return this;
}

Dictionary* Dictionary::init(const Object* const* objects, const Object* const* keys, UInteger count) {
  objects_->init(objects, count);
  keys_->init(keys, count);
  return this;
}

Object* Dictionary::find(const Object* key) const {
  const auto* text = dynamic_cast<const String*>(key);
  for (UInteger index = 0; index < count(); ++index) {
    const Object* candidate = keys_->object(index);
    if (candidate == key || (text && text->isEqualToString(dynamic_cast<const String*>(candidate))))
      return objects_->object(index);
  }
  return nullptr;
}

Error::Error(const char* domain, Integer code, const char* description)
    : domain_(TransferPtr(String::alloc()->init(domain, UTF8StringEncoding))), code_(code),
      description_(TransferPtr(String::alloc()->init(description, UTF8StringEncoding))) {}

} // namespace NS

namespace ingot::mtl {

NS::String* makeString(const std::string& text) {
  return NS::String::string(text.c_str(), NS::UTF8StringEncoding);
}

void reportFailure(NS::Error** error) {
  try {
    throw;
  } catch (const std::exception& failure) {
    const auto* coded = dynamic_cast<const Failure*>(&failure);
    const auto code = coded                                         ? coded->code
                      : dynamic_cast<const CompileError*>(&failure) ? MTL::LibraryErrorCompileFailure
                                                                    : MTL::LibraryErrorUnsupported;
    if (error)
      *error = (new NS::Error("MTLLibraryErrorDomain", code, failure.what()))->autorelease();
    else
      fmt::print(stderr, "ingot: {}\n", failure.what());
  }
}

} // namespace ingot::mtl
