#pragma once

#include <ingot/symbol.h>

namespace ingot {

/// What a placeholder is given.
using Feed = std::variant<Tensor, Scalar>;

/// What a run amounts to.
struct GraphSummary {
  /// The MSL of each fused kernel, in the order of launch.
  std::vector<std::string> kernels;
  size_t matrixProducts = 0;
  /// Of the heap that holds all intermediate tensors.
  uint64_t heapSize = 0;
};

/// A computation from placeholders to outputs. It is planned once for each set of shapes and strides that it
/// meets, on any device, and its kernels are shared between sizes.
class INGOT_API Graph {
public:
  /// `name` is shown in errors and in the trace.
  Graph(const std::vector<Symbol>& placeholders, const std::vector<Symbol>& outputs,
        std::string name = "graph");

  /// Queues the work, and gives new contiguous tensors.
  std::vector<Tensor> run(const Stream& stream, const std::vector<Feed>& feeds) const;
  /// Writes into `results`, which may be strided and may overlap the feeds.
  void run(const Stream& stream, const std::vector<Feed>& feeds, const std::vector<Tensor>& results) const;

  GraphSummary summarize(const Device& device, const std::vector<Feed>& feeds) const;

private:
  class State;
  std::shared_ptr<State> state_;
};

/// Keeps the graphs that were used last.
class INGOT_API GraphCache {
public:
  explicit GraphCache(size_t capacity = 256);

  /// Such as "gelu:float16[2,3]:float32[]". Leave the shapes out for a graph with unranked placeholders.
  static std::string key(std::string_view name, const std::vector<Feed>& feeds, bool includesShapes = true);

  /// Calls `build`, with no lock held, if the key is new.
  Graph get(const std::string& key, const std::function<Graph()>& build) const;
  size_t size() const;

private:
  struct State;
  std::shared_ptr<State> state_;
};

} // namespace ingot
