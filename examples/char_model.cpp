// Trains a next-character model on the lines of a text file, through SequencerCriterion and a zero
// mask, and prints the loss of each epoch.

#include "char_model.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdio>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace {

constexpr std::size_t batch_size = 32;
constexpr std::size_t max_line = 256;  // longer lines are split, to bound a batch's memory

std::vector<char_model::Batch> read_batches(std::istream& file) {
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    for (std::size_t at = 0; at < line.size(); at += max_line) {
      lines.push_back(line.substr(at, max_line));
    }
  }
  std::vector<char_model::Batch> batches;
  for (std::size_t at = 0; at < lines.size(); at += batch_size) {
    batches.emplace_back(std::span(lines).subspan(at, std::min(batch_size, lines.size() - at)));
  }
  return batches;
}

bool parse_positive(std::string_view text, int& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && value > 0;
}

}  // namespace

int main(int argc, char** argv) {
  int epochs = 10;
  if (argc < 2 || argc > 3 || (argc == 3 && !parse_positive(argv[2], epochs))) {
    std::fputs("usage: char_model FILE [EPOCHS], where EPOCHS is 1 or more\n", stderr);
    return 2;
  }

  // libc++'s streams would take an error in reading for the end of the file.
  std::FILE* const file = std::fopen(argv[1], "rb");
  std::stringstream text;
  for (int byte = 0; file != nullptr && (byte = std::getc(file)) != EOF;)
    text.put(static_cast<char>(byte));
  if (file == nullptr || std::ferror(file) != 0) {
    std::perror(argv[1]);
    return 1;
  }
  std::fclose(file);
  const std::vector<char_model::Batch> batches = read_batches(text);
  if (batches.empty()) {
    std::fprintf(stderr, "%s: no text to train on\n", argv[1]);
    return 1;
  }

  char_model::Model model;
  for (int epoch = 1; epoch <= epochs; ++epoch) {
    std::printf("epoch %d: loss %.4f\n", epoch, char_model::train_epoch(model, batches));
  }
}
