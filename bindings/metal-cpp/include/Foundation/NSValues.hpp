// Strings, numbers, collections, errors and file URLs.
#pragma once

#include "NSObject.hpp"
#include "NSSharedPtr.hpp"

#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace NS {

enum StringEncoding : UInteger { ASCIIStringEncoding = 1, UTF8StringEncoding = 4 };

class String : public Allocating<String> {
public:
  static String* string() { return alloc()->autorelease(); }
  static String* string(const char* text, StringEncoding encoding) { return string()->init(text, encoding); }

  using Allocating::init;
  String* init(const char* text, StringEncoding) {
    text_ = text;
    return this;
  }

  const char* utf8String() const { return text_.c_str(); }
  const char* cString(StringEncoding) const { return utf8String(); }
  const char* fileSystemRepresentation() const { return utf8String(); }
  UInteger lengthOfBytes(StringEncoding) const { return text_.size(); }
  bool isEqualToString(const String* other) const { return other && text_ == other->text_; }
  String* stringByAppendingString(const String* other) const {
    return string((text_ + other->text_).c_str(), UTF8StringEncoding);
  }

private:
  std::string text_;
};

#define MTLSTR(literal)                                                                                      \
  ([] {                                                                                                      \
    static NS::String* const text = NS::String::alloc()->init("" literal, NS::UTF8StringEncoding);           \
    return text;                                                                                             \
  }())

/// Numbers serve as the values of preprocessor macros.
class Number : public Referencing<Number> {
public:
  template <class Value, class = std::enable_if_t<std::is_arithmetic_v<Value>>>
  static Number* number(Value value) {
    return (new Number(value, std::is_integral_v<Value>))->autorelease();
  }

  double doubleValue() const { return static_cast<double>(value_); }
  float floatValue() const { return static_cast<float>(value_); }
  int intValue() const { return static_cast<int>(value_); }
  Integer integerValue() const { return static_cast<Integer>(value_); }
  bool boolValue() const { return value_ != 0; }
  String* stringValue() const;

private:
  Number(long double value, bool isInteger) : value_(value), isInteger_(isInteger) {}

  long double value_;
  bool isInteger_;
};

class Array : public Allocating<Array> {
public:
  static Array* array() { return alloc()->autorelease(); }
  static Array* array(const Object* object) { return array(&object, 1); }
  static Array* array(const Object* const* objects, UInteger count) { return array()->init(objects, count); }

  using Allocating::init;
  Array* init(const Object* const* objects, UInteger count);

  UInteger count() const { return objects_.size(); }
  template <class Class = Object>
  Class* object(UInteger index) const {
    return static_cast<Class*>(objects_.at(index).get());
  }

private:
  std::vector<SharedPtr<Object>> objects_;
};

template <class Class>
class Enumerator : public Referencing<Enumerator<Class>> {
public:
  explicit Enumerator(SharedPtr<Array> objects) : objects_(std::move(objects)) {}

  Class* nextObject() { return next_ < objects_->count() ? objects_->object<Class>(next_++) : nullptr; }

private:
  SharedPtr<Array> objects_;
  UInteger next_ = 0;
};

/// Keys that are strings are compared by their text.
class Dictionary : public Allocating<Dictionary> {
public:
  static Dictionary* dictionary() { return alloc()->autorelease(); }
  static Dictionary* dictionary(const Object* object, const Object* key) {
    return dictionary(&object, &key, 1);
  }
  static Dictionary* dictionary(const Object* const* objects, const Object* const* keys, UInteger count) {
    return dictionary()->init(objects, keys, count);
  }

  using Allocating::init;
  Dictionary* init(const Object* const* objects, const Object* const* keys, UInteger count);

  UInteger count() const { return keys_->count(); }
  template <class Class = Object>
  Class* object(const Object* key) const {
    return static_cast<Class*>(find(key));
  }
  template <class Class = Object>
  Enumerator<Class>* keyEnumerator() const {
    return (new Enumerator<Class>(keys_))->autorelease();
  }

private:
  Object* find(const Object* key) const;

  SharedPtr<Array> keys_ = TransferPtr(Array::alloc());
  SharedPtr<Array> objects_ = TransferPtr(Array::alloc());
};

using ErrorDomain = String*;

class Error : public Referencing<Error> {
public:
  Error(const char* domain, Integer code, const char* description);

  Integer code() const { return code_; }
  ErrorDomain domain() const { return domain_.get(); }
  String* localizedDescription() const { return description_.get(); }
  String* description() const { return description_.get(); }

private:
  SharedPtr<String> domain_;
  Integer code_;
  SharedPtr<String> description_;
};

class URL : public Allocating<URL> {
public:
  static URL* fileURLWithPath(const String* path) {
    return alloc()->initFileURLWithPath(path)->autorelease();
  }
  URL* initFileURLWithPath(const String* path) {
    path_ = path->utf8String();
    return this;
  }

  const char* fileSystemRepresentation() const { return path_.c_str(); }

private:
  std::string path_;
};

} // namespace NS
#pragma GCC visibility pop
