#pragma once

#include <random>
#include <string>

namespace ingot::test {

/// `bytes` after a few random changes, for fuzzing a parser.
inline std::string mutated(std::string bytes, std::mt19937& random) {
  for (unsigned changes = 1 + random() % 3; changes && !bytes.empty(); --changes) {
    const size_t position = random() % bytes.size();
    const size_t length = 1 + random() % 8;
    switch (random() % 6) {
    case 0:
      bytes[position] = char(random());
      break;
    case 1:
      bytes[position] = bytes[random() % bytes.size()];
      break;
    case 2:
      bytes.erase(position, length);
      break;
    case 3:
      bytes.insert(position, bytes.substr(random() % bytes.size(), length));
      break;
    case 4:
      bytes.replace(position, length, length, random() % 2 ? '\xff' : '9');
      break;
    default:
      bytes.resize(position);
    }
  }
  return bytes;
}

} // namespace ingot::test
