#include "sweep/progress.hpp"

#include <algorithm>
#include <cmath>
#include <csignal>
#include <ostream>

namespace lanewise::bench {
namespace {

constexpr char clear_line[] = "\r\033[K";

volatile std::sig_atomic_t pending_signal = 0;

std::string duration_name(double seconds) {
  return seconds < 100 ? std::to_string(std::lround(seconds)) + " s"
                       : std::to_string(std::lround(seconds / 60)) + " min";
}

}  // namespace

void stop_gently_on_signals() {
  // A repeated signal must not kill: `timeout` sends one to its child and one to the child's group.
  for (const int caught : {SIGINT, SIGTERM}) {
    std::signal(caught, [](int signal) { pending_signal = signal; });
  }
}

Progress::~Progress() {
  if (on_terminal_) out_ << clear_line << std::flush;
}

void Progress::advance(double work) {
  if (const int signal = pending_signal; signal != 0) {
    pending_signal = 0;
    throw Interrupted{signal};
  }
  done_ = std::min(done_ + work, total_);
  const int step = on_terminal_ ? 1 : 10;
  const int percent = static_cast<int>(100 * done_ / total_) / step * step;
  if (percent == shown_) return;
  shown_ = percent;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  // A log has no use for the progress of a run that is over at once.
  if (!on_terminal_ && (elapsed.count() < 1 || percent == 100)) return;
  out_ << (on_terminal_ ? clear_line : "") << percent << "%, about "
       << duration_name(elapsed.count() * (total_ - done_) / done_) << " left: " << what_
       << (on_terminal_ ? "" : "\n") << std::flush;
}

}  // namespace lanewise::bench
