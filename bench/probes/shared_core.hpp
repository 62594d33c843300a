// A host may run another guest, or another thread of this one, on the same core. The guest's system
// reports nothing of it, yet it can halve a kernel's speed for seconds. It shows in how many
// instructions fit in a cycle, since the threads of a core take turns at its front end.

#pragma once

#include <chrono>
#include <functional>
#include <vector>

namespace lanewise::bench {

/// NOPs a cycle, on the slowest of `threads` that all run them at once.
double core_width(int threads);

class CoreWatch {
 public:
  /// It may wait for `grace`, and for a tenth of the time that passes.
  explicit CoreWatch(std::function<double(int threads)> width = core_width,
                     std::chrono::duration<double> grace = std::chrono::seconds(1));

  /// Waits until each of the threads has a core to itself. Returns false if it has to give up.
  bool wait_until_alone(int threads);

 private:
  bool is_alone(int threads);

  std::function<double(int)> width_;
  /// The latest readings on one thread, and the best that has lasted: the width of a free core.
  std::vector<double> readings_;
  double whole_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  /// What it has waited beyond its grace.
  std::chrono::duration<double> waited_;
};

}  // namespace lanewise::bench
