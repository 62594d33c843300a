#pragma once

#include <chrono>
#include <iosfwd>
#include <string>

namespace lanewise::bench {

/// Thrown by `Progress::advance` after a request to stop.
struct Interrupted {
  int signal;
};

/// From now on, SIGINT or SIGTERM only asks the run to stop.
void stop_gently_on_signals();

/// Rewrites one line on a terminal, and elsewhere adds a line at every tenth.
class Progress {
 public:
  Progress(std::ostream& out, bool on_terminal, double total_work)
      : out_(out), on_terminal_(on_terminal), total_(total_work) {}
  Progress(const Progress&) = delete;
  ~Progress();

  /// Names the work that follows.
  void begin(const std::string& what) { what_ = what; }
  void advance(double work);

 private:
  void replace_line(const std::string& line);

  std::ostream& out_;
  bool on_terminal_;
  double total_;
  double done_ = 0;
  int shown_ = 0;
  std::size_t line_length_ = 0;
  std::string what_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace lanewise::bench
