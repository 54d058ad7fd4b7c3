#pragma once

#include <cstdlib>
#include <string>

namespace ingot::test {

/// Of a random test: few enough for CI, unless INGOT_TEST_ROUNDS asks for more.
inline unsigned long testRounds() {
  const char* rounds = std::getenv("INGOT_TEST_ROUNDS");
  return rounds ? std::stoul(rounds) : 10;
}

} // namespace ingot::test
