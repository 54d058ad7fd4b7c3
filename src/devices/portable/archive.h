// The compiler's plain data as bytes, for keys and entries of the cache. Only the build that wrote them reads
// them, so there is no versioning. A struct is taken apart by structured binding: no field can be forgotten.
#pragma once

#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <variant>

namespace ingot::portable {
namespace archive {

struct AnyField {
  template <typename T>
  operator T&() const;
};

template <typename Struct, typename... Fields>
consteval size_t fieldCount() {
  if constexpr (requires { Struct{Fields()..., AnyField()}; })
    return fieldCount<Struct, Fields..., AnyField>();
  else
    return sizeof...(Fields);
}

template <typename Struct, typename Visitor>
void visitFields(Struct& value, Visitor& visitor) {
  constexpr size_t count = fieldCount<std::remove_const_t<Struct>>();
  static_assert(count >= 2 && count <= 12, "add a line for this many fields");
#define INGOT_FIELDS(n, ...)                                                                                 \
  if constexpr (count == (n)) {                                                                              \
    auto& [__VA_ARGS__] = value;                                                                             \
    visitor(__VA_ARGS__);                                                                                    \
  }
  INGOT_FIELDS(2, a, b)
  INGOT_FIELDS(3, a, b, c)
  INGOT_FIELDS(4, a, b, c, d)
  INGOT_FIELDS(5, a, b, c, d, e)
  INGOT_FIELDS(6, a, b, c, d, e, f)
  INGOT_FIELDS(7, a, b, c, d, e, f, g)
  INGOT_FIELDS(8, a, b, c, d, e, f, g, h)
  INGOT_FIELDS(9, a, b, c, d, e, f, g, h, i)
  INGOT_FIELDS(10, a, b, c, d, e, f, g, h, i, j)
  INGOT_FIELDS(11, a, b, c, d, e, f, g, h, i, j, k)
  INGOT_FIELDS(12, a, b, c, d, e, f, g, h, i, j, k, l)
#undef INGOT_FIELDS
}

/// Its bytes are its value.
template <typename T>
concept Plain = std::has_unique_object_representations_v<T> || std::is_arithmetic_v<T>;

class Writer {
public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (write(values), ...);
  }

  std::string bytes;

private:
  void write(const std::string& text) {
    write(text.size());
    bytes += text;
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    write(value.has_value());
    if (value)
      write(*value);
  }
  template <typename... Alternatives>
  void write(const std::variant<Alternatives...>& value) {
    write(value.index());
    std::visit(*this, value);
  }
  template <typename First, typename Second>
  void write(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <typename T>
  void write(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      write(value.size());
      for (const auto& element : value)
        write(element);
    } else {
      visitFields(value, *this);
    }
  }
};

class Reader {
public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (read(values), ...);
  }

  bool isComplete() const { return !ranOut_ && rest_.empty(); }

private:
  std::string_view take(size_t size) {
    ranOut_ |= size > rest_.size();
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename T>
  T next() {
    T value{};
    read(value);
    return value;
  }

  void read(std::string& text) { text = take(next<size_t>()); }
  template <typename T>
  void read(std::optional<T>& value) {
    if (next<bool>())
      value = next<T>();
  }
  template <typename T>
  void read(T& value) {
    if constexpr (Plain<T>) {
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    } else if constexpr (std::ranges::range<T>) {
      for (auto count = next<size_t>(); count && !ranOut_; --count)
        read(value.emplace_back());
    } else {
      visitFields(value, *this);
    }
  }

  std::string_view rest_;
  bool ranOut_ = false;
};

} // namespace archive

template <typename... Values>
std::string serialize(const Values&... values) {
  archive::Writer writer;
  writer(values...);
  return std::move(writer.bytes);
}

template <typename T>
std::optional<T> deserialize(std::string_view bytes) {
  T value;
  archive::Reader reader(bytes);
  reader(value);
  return reader.isComplete() ? std::optional(std::move(value)) : std::nullopt;
}

} // namespace ingot::portable
