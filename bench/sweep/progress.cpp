#include "sweep/progress.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ostream>

namespace lanewise::bench {
namespace {

// Windows runs the handler of Ctrl-C on a thread of its own.
constinit std::atomic<int> pending_signal = 0;

void note_signal(int signal) {
  // Windows forgets a handler once it has called it.
  std::signal(signal, note_signal);
  pending_signal = signal;
}

std::string duration_name(double seconds) {
  return seconds < 100 ? std::to_string(std::lround(seconds)) + " s"
                       : std::to_string(std::lround(seconds / 60)) + " min";
}

}  // namespace

void stop_gently_on_signals() {
  // A repeated signal must not kill: `timeout` sends one to its child and one to the child's group.
  for (const int caught : {SIGINT, SIGTERM}) std::signal(caught, note_signal);
}

Progress::~Progress() {
  if (on_terminal_) replace_line("");
}

// With spaces, since a console of Windows obeys escape codes only if it is told to.
void Progress::replace_line(const std::string& line) {
  out_ << '\r' + std::string(line_length_, ' ') + '\r' + line << std::flush;
  line_length_ = line.size();
}

void Progress::advance(double work) {
  if (const int signal = pending_signal.exchange(0); signal != 0) throw Interrupted{signal};
  done_ = std::min(done_ + work, total_);
  const int step = on_terminal_ ? 1 : 10;
  const int percent = static_cast<int>(100 * done_ / total_) / step * step;
  if (percent == shown_) return;
  shown_ = percent;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  // A log has no use for the progress of a run that is over at once.
  if (!on_terminal_ && (elapsed.count() < 1 || percent == 100)) return;
  const std::string line = std::to_string(percent) + "%, about " +
                           duration_name(elapsed.count() * (total_ - done_) / done_) +
                           " left: " + what_;
  if (on_terminal_) {
    replace_line(line);
  } else {
    out_ << line << '\n' << std::flush;
  }
}

}  // namespace lanewise::bench
