#pragma once

#include "measure.h"

namespace bench {

/// Prints a table as its rows arrive. A ratio is the best other peer's time over Ingot's: above 1, Ingot
/// wins.
class Report {
public:
  explicit Report(std::vector<std::string> peers);

  void add(const Row& row);
  void printMeans() const;
  void writeJson(const std::filesystem::path& path) const;
  bool hasErrors() const;

private:
  /// The geometric mean of the ratios, by what is averaged and then by "ingot" or "unchecked".
  std::map<std::string, std::map<std::string, double>> means() const;

  std::vector<std::string> peers_;
  std::vector<Row> rows_;
};

} // namespace bench
