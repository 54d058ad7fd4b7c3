#pragma once

#include "peer.h"
#include "problem.h"

#include <optional>

namespace bench {

struct NamedPeer {
  std::string name;
  Peer* peer;
};

/// One line of the report.
struct Row {
  std::string name;
  std::string size;
  std::string index;
  /// Empty if the row counts towards no mean.
  std::string group;
  double flops = 0;
  double bytes = 0;
  /// By peer. A peer that failed has an error instead.
  std::map<std::string, double> seconds;
  std::map<std::string, std::string> errors;
};

/// Checks each peer's result, then lets the peers take turns `rounds` times and keeps the best of each.
Row measureKernel(std::span<const NamedPeer> peers, const Source& source, const Problem& problem, int rounds);

/// The time for each of `length` small launches, each of which needs the result of the one before, and a
/// wait.
Row measureChain(std::span<const NamedPeer> peers, const Source& chain, uint32_t length, int rounds);

/// From the source to a checked result on the host.
double timeFirstResult(Peer& peer, const Source& source, const Problem& problem);

/// The host's own `a * x + y` over large arrays on every core.
Row measureHostBandwidth(int rounds);

} // namespace bench
