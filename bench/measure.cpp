#include "measure.h"

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>

namespace bench {
namespace {

constexpr uint32_t unwritten = ~0u;

template <typename Work>
double secondsOf(const Work& work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// A turn starts once the threads of the peer before have stopped spinning, and lasts a few runs at least.
template <typename Work>
double bestOfTurn(const Work& work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  double best = INFINITY, total = 0;
  for (int runs = 0; total < 0.01 || (runs < 3 && total < 0.05); ++runs) {
    double seconds = secondsOf(work);
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

/// `prepare` readies and checks a peer, and returns a function that gives the best time of one turn.
template <typename Prepare>
Row takeTurns(std::span<const NamedPeer> peers, int rounds, const Prepare& prepare) {
  Row row;
  std::map<std::string, std::function<double()>> turns;
  for (const auto& [name, peer] : peers) {
    try {
      turns.emplace(name, prepare(*peer));
      row.seconds[name] = INFINITY;
    } catch (const std::exception& error) {
      row.errors[name] = error.what();
    }
  }
  for (int round = 0; round < rounds; ++round)
    for (const auto& [name, turn] : turns)
      row.seconds[name] = std::min(row.seconds[name], turn());
  return row;
}

/// The expected values of the first and last outputs and of a fixed random sample.
class Reference {
public:
  explicit Reference(const Problem& problem) : problem_(problem) {
    std::mt19937_64 random(1);
    for (size_t i = 0; i < std::min<size_t>(problem.outputs, 1024); ++i)
      for (size_t index : {i, problem.outputs - 1 - i, size_t(random() % problem.outputs)})
        if (!expected_.contains(index))
          expected_[index] = problem.expected(index);
  }

  void check(std::span<const uint32_t> outputs) const {
    if (auto gap = std::ranges::find(outputs, unwritten); gap != outputs.end())
      throw std::runtime_error(fmt::format("output {} was not written", gap - outputs.begin()));
    size_t wrong = 0;
    for (auto [index, expected] : expected_) {
      double actual =
          problem_.outputsAreFloat ? double(std::bit_cast<float>(outputs[index])) : outputs[index];
      double allowed = problem_.outputsAreFloat ? problem_.tolerance * (1 + std::abs(expected)) : 0;
      if (!(std::abs(actual - expected) <= allowed) && ++wrong > problem_.outliers * expected_.size())
        throw std::runtime_error(fmt::format("output {} is {}, not {}", index, actual, expected));
    }
  }

private:
  const Problem& problem_;
  std::map<size_t, double> expected_;
};

/// A problem that has been given to a peer.
class Job {
public:
  Job(Peer& peer, const Source& source, const Problem& problem) : peer_(peer), problem_(problem) {
    peer.compile(source);
    std::vector<uint32_t> outputs(problem.outputs, problem.accumulates ? 0 : unwritten);
    buffers_.push_back(peer.upload(std::as_bytes(std::span(outputs))));
    for (const Input& input : problem.inputs)
      buffers_.push_back(peer.upload(input.bytes));
    for (const auto& scalar : problem.scalars)
      scalars_.push_back(std::visit([](auto value) { return std::bit_cast<uint32_t>(value); }, scalar));
  }

  void run(int launches) const {
    for (int i = 0; i < launches; ++i)
      peer_.launch(buffers_, scalars_, problem_.threadgroups, problem_.threadgroupSize);
    peer_.wait();
  }

  std::vector<uint32_t> result() const {
    run(1);
    std::vector<uint32_t> outputs(problem_.outputs);
    peer_.download(buffers_[0], std::as_writable_bytes(std::span(outputs)));
    return outputs;
  }

private:
  Peer& peer_;
  const Problem& problem_;
  std::vector<size_t> buffers_;
  std::vector<uint32_t> scalars_;
};

} // namespace

Row measureKernel(std::span<const NamedPeer> peers, const Source& source, const Problem& problem,
                  int rounds) {
  Reference reference(problem);
  Row row = takeTurns(peers, rounds, [&](Peer& peer) {
    Job job(peer, source, problem);
    reference.check(job.result());
    // Short kernels are queued several at a time, so that the wait does not drown them.
    int launches = int(std::clamp(1e-3 / secondsOf([&] { job.run(1); }), 1.0, 20.0));
    return [=] { return bestOfTurn([&] { job.run(launches); }) / launches; };
  });
  row.flops = problem.flops;
  row.bytes = problem.bytes;
  return row;
}

Row measureChain(std::span<const NamedPeer> peers, const Source& chain, uint32_t length, int rounds) {
  constexpr uint32_t threads = 256;
  return takeTurns(peers, rounds, [&](Peer& peer) {
    peer.compile(chain);
    std::vector<uint32_t> values(threads);
    std::array buffers = {peer.upload(std::as_bytes(std::span(values))),
                          peer.upload(std::as_bytes(std::span(values)))};
    return [=, &peer, increment = 0u, total = 0u]() mutable {
      double seconds = bestOfTurn([&] {
        for (uint32_t i = 0; i < length; ++i) {
          total += ++increment;
          peer.launch(buffers, {&increment, 1}, 1, threads);
          std::swap(buffers[0], buffers[1]);
        }
        peer.wait();
      });
      peer.download(buffers[1], std::as_writable_bytes(std::span(values)));
      if (std::ranges::count(values, total) != threads)
        throw std::runtime_error(fmt::format("a chain of launches gave {}, not {}", values[0], total));
      return seconds / length;
    };
  });
}

double timeFirstResult(Peer& peer, const Source& source, const Problem& problem) {
  std::vector<uint32_t> outputs;
  double seconds = secondsOf([&] { outputs = Job(peer, source, problem).result(); });
  Reference(problem).check(outputs);
  return seconds;
}

Row measureHostBandwidth(int rounds) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  size_t threadCount = CPU_COUNT(&cores), part = (size_t(16) << 20) / threadCount;
  std::vector<float> x(part * threadCount, 1), y = x, out = x;
  double best = INFINITY;
  for (int round = 0; round < rounds; ++round)
    best = std::min(best, bestOfTurn([&] {
                      std::vector<std::jthread> threads(threadCount);
                      for (size_t t = 0; t < threadCount; ++t)
                        threads[t] = std::jthread([&, start = t * part] {
                          std::transform(x.data() + start, x.data() + start + part, y.data() + start,
                                         out.data() + start, [](float a, float b) { return 2.5f * a + b; });
                        });
                    }));
  return {.bytes = 12.0 * x.size(), .seconds = {{"host", best}}};
}

} // namespace bench
