#include "runtime/kernel_log.h"

#include <fmt/printf.h>

#include <algorithm>
#include <bit>
#include <span>

namespace ingot::runtime {
namespace {

using Words = std::span<const uint64_t>;

/// `%[flags][width][.precision][vN][length]letter`.
struct Conversion {
  /// The part that printf knows, without a length.
  std::string pattern;
  size_t components = 1;
  unsigned bits = 32;
  char letter = 0;
};

/// Removes and returns the start of `text`: up to `limit` of `characters`.
std::string_view take(std::string_view& text, std::string_view characters, size_t limit) {
  const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(characters), limit));
  text.remove_prefix(taken.size());
  return taken;
}

/// `format` starts after the percent sign. The letter is 0 if Metal has no such conversion.
Conversion takeConversion(std::string_view& format) {
  constexpr std::string_view digits = "0123456789";
  Conversion conversion{"%"};
  conversion.pattern += take(format, "-+ #0", 5);
  conversion.pattern += take(format, digits, 3);
  conversion.pattern += take(format, ".", 1);
  if (conversion.pattern.ends_with('.'))
    conversion.pattern += take(format, digits, 3);
  if (format.size() > 1 && format[0] == 'v' && format[1] >= '2' && format[1] <= '4') {
    conversion.components = format[1] - '0';
    format.remove_prefix(2);
  }
  const std::string_view length = take(format, "hljzt", 2);
  conversion.bits = length == "hh" ? 8 : length == "h" ? 16 : length.empty() || length == "hl" ? 32 : 64;
  if (const std::string_view letter = take(format, "diouxXcpfFeEgGaA", 1); !letter.empty())
    conversion.letter = letter[0];
  return conversion;
}

std::string formatValue(const Conversion& conversion, uint64_t word) {
  const std::string pattern = conversion.pattern + conversion.letter;
  const unsigned unused = 64 - conversion.bits;
  switch (conversion.letter) {
  case 'd':
  case 'i':
    return fmt::sprintf(pattern, static_cast<int64_t>(word << unused) >> unused);
  case 'o':
  case 'u':
  case 'x':
  case 'X':
    return fmt::sprintf(pattern, word << unused >> unused);
  case 'c':
    return fmt::sprintf(pattern, static_cast<char>(word));
  case 'p':
    return fmt::format("{:#x}", word);
  default:
    return fmt::sprintf(pattern, std::bit_cast<float>(static_cast<uint32_t>(word)));
  }
}

/// A conversion that is unknown, or has no value left, stays as it was written.
std::string formatMessage(std::string_view format, Words values) {
  std::string text;
  for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, percent);
    const std::string_view written = format.substr(percent);
    format.remove_prefix(percent + 1);
    if (!take(format, "%", 1).empty()) {
      text += '%';
      continue;
    }
    const Conversion conversion = takeConversion(format);
    if (!conversion.letter || conversion.components > values.size()) {
      text += written.substr(0, written.size() - format.size());
      continue;
    }
    for (size_t i = 0; i < conversion.components; ++i)
      text += (i ? "," : "") + formatValue(conversion, values[i]);
    values = values.subspan(conversion.components);
  }
  text += format;
  return text.ends_with('\n') ? text : text + '\n';
}

} // namespace

void printKernelLog(const std::string& kernelName, const Buffer& log) {
  uint32_t claimed = 0;
  log.read(&claimed, sizeof(claimed));
  std::vector<uint64_t> words(std::min<uint64_t>(claimed, log.size() / sizeof(uint64_t) - 1));
  log.read(words.data(), words.size() * sizeof(uint64_t), sizeof(uint64_t));

  std::string text;
  Words rest = words;
  while (!rest.empty()) {
    const size_t size = static_cast<uint32_t>(rest[0]);
    const size_t valueCount = rest[0] >> 32;
    if (size <= valueCount || size > rest.size())
      break;
    const Words formatWords = rest.first(size).subspan(1 + valueCount);
    const std::string_view format(reinterpret_cast<const char*>(formatWords.data()),
                                  formatWords.size_bytes());
    text += formatMessage(format.substr(0, format.find('\0')), rest.subspan(1, valueCount));
    rest = rest.subspan(size);
  }
  if (claimed > words.size())
    text += fmt::format("ingot: kernel '{}' logged more than {} bytes; the rest was dropped\n", kernelName,
                        log.size());
  fmt::print(stderr, "{}", text);
}

} // namespace ingot::runtime
