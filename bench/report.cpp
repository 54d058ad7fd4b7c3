#include "report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <fstream>
#include <numeric>

namespace bench {
namespace {

const std::array<std::string, 2> ownNames = {"ingot", "unchecked"};

std::map<std::string, double> ratiosOf(const Row& row) {
  double bestOther = INFINITY;
  for (const auto& [peer, seconds] : row.seconds)
    if (!std::ranges::contains(ownNames, peer))
      bestOther = std::min(bestOther, seconds);
  std::map<std::string, double> ratios;
  for (const std::string& own : ownNames)
    if (row.seconds.contains(own) && std::isfinite(bestOther))
      ratios[own] = bestOther / row.seconds.at(own);
  return ratios;
}

std::string ratioCells(const std::map<std::string, double>& ratios) {
  std::string text;
  for (const std::string& own : ownNames)
    text += fmt::format("{:>10}", ratios.contains(own) ? fmt::format("{:.2f}x", ratios.at(own)) : "");
  return text;
}

std::string rateOf(const Row& row) {
  if (row.seconds.empty() || row.flops + row.bytes == 0)
    return "";
  auto own = row.seconds.find("ingot");
  const auto& [peer, seconds] = own != row.seconds.end() ? *own : *row.seconds.begin();
  return fmt::format("  {} {:.1f} {}", peer, (row.flops + row.bytes) / seconds / 1e9,
                     row.flops > 0 ? "GFLOP/s" : "GB/s");
}

} // namespace

Report::Report(std::vector<std::string> peers) : peers_(std::move(peers)) {
  fmt::print("{:<30}{:>11}{:>10}{:>10}\n", "microseconds", fmt::join(peers_, ""), "ratio", "unchecked");
}

void Report::add(const Row& row) {
  rows_.push_back(row);
  fmt::print("{:<19}{:<6}{:<5}", row.name, row.size, row.index);
  for (const std::string& peer : peers_) {
    if (row.seconds.contains(peer))
      fmt::print("{:>11.2f}", row.seconds.at(peer) * 1e6);
    else
      fmt::print("{:>11}", row.errors.contains(peer) ? "FAILED" : "");
  }
  fmt::print("{}{}\n", ratioCells(ratiosOf(row)), rateOf(row));
  for (const auto& [peer, error] : row.errors)
    fmt::print("  {}: {}\n", peer, error);
  std::fflush(stdout);
}

std::map<std::string, std::map<std::string, double>> Report::means() const {
  std::map<std::string, std::map<std::string, std::vector<double>>> logarithms;
  for (const Row& row : rows_)
    for (const auto& [own, ratio] : row.group.empty() ? std::map<std::string, double>() : ratiosOf(row))
      for (const std::string& size : {row.size, std::string("all")})
        logarithms[fmt::format("{} {} {}", row.group, row.index, size)][own].push_back(std::log(ratio));
  std::map<std::string, std::map<std::string, double>> means;
  for (const auto& [label, byOwn] : logarithms)
    for (const auto& [own, values] : byOwn)
      means[label][own] = std::exp(std::reduce(values.begin(), values.end()) / values.size());
  return means;
}

void Report::printMeans() const {
  for (const auto& [label, ratios] : means())
    fmt::print("{:<{}}{}\n", "geometric mean, " + label, 30 + 11 * peers_.size(), ratioCells(ratios));
}

void Report::writeJson(const std::filesystem::path& path) const {
  nlohmann::json json = {{"geometricMeans", means()}};
  for (const Row& row : rows_)
    json["rows"].push_back({{"name", row.name},
                            {"size", row.size},
                            {"index", row.index},
                            {"group", row.group},
                            {"flops", row.flops},
                            {"bytes", row.bytes},
                            {"seconds", row.seconds},
                            {"ratios", ratiosOf(row)},
                            {"errors", row.errors}});
  if (!(std::ofstream(path) << json.dump(2) << '\n' << std::flush))
    throw std::runtime_error("cannot write " + path.string());
}

bool Report::hasErrors() const {
  return std::ranges::any_of(rows_, [](const Row& row) { return !row.errors.empty(); });
}

} // namespace bench
