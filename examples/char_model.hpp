// A next-character model, small enough to read in a minute, and its padded batches.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <lanewise/nn.hpp>

namespace char_model {

namespace lw = lanewise;

inline constexpr std::int64_t classes = 256;

/// Lines side by side, time first: each tensor is [T, B]. A line ends by predicting its newline.
struct Batch {
  explicit Batch(std::span<const std::string> lines) {
    std::size_t steps = 0;
    for (const std::string& line : lines) steps = std::max(steps, line.size() + 1);

    std::vector<std::int32_t> seen(steps * lines.size()), expected(seen.size());
    std::vector<std::uint8_t> unused(seen.size(), 1);
    for (std::size_t b = 0; b < lines.size(); ++b) {
      const std::string text = '\n' + lines[b] + '\n';
      for (std::size_t t = 0; t + 1 < text.size(); ++t, ++characters) {
        const std::size_t at = t * lines.size() + b;
        seen[at] = static_cast<unsigned char>(text[t]);
        expected[at] = static_cast<unsigned char>(text[t + 1]);
        unused[at] = 0;
      }
    }
    const lw::Shape shape{steps, lines.size()};
    previous = lw::Tensor::of<std::int32_t>(shape, seen);
    next = lw::Tensor::of<std::int32_t>(shape, expected);
    padding = lw::Tensor::of<std::uint8_t>(shape, unused);
  }

  lw::Tensor previous;
  lw::Tensor next;
  lw::Tensor padding;
  std::int64_t characters = 0;
};

/// One row of logits for each previous byte, trained by plain gradient descent. It knows nothing of
/// padding: the criterion gives that a gradient of zero.
class Model {
 public:
  /// Takes one step, and returns the loss before it, summed over the batch's characters.
  double train(const Batch& batch) {
    const lw::Tensor logits = predict(batch.previous);
    criterion_.set_zero_mask(batch.padding);
    const double loss = criterion_.forward(logits, batch.next);
    descend(batch.previous, criterion_.backward(logits, batch.next),
            learning_rate / static_cast<float>(batch.characters));
    return loss;
  }

  const std::vector<float>& weights() const { return weights_; }

 private:
  static constexpr float learning_rate = 30;

  lw::Tensor predict(const lw::Tensor& previous) const {
    lw::Tensor logits = lw::Tensor::zeros({previous.shape()[0], previous.shape()[1], classes});
    auto* row = static_cast<float*>(logits.data());
    for (const std::int32_t byte : previous.to_vector<std::int32_t>()) {
      row = std::copy_n(&weights_[byte * classes], classes, row);
    }
    return logits;
  }

  void descend(const lw::Tensor& previous, const lw::Tensor& grad_logits, float rate) {
    const auto* grad = static_cast<const float*>(grad_logits.data());
    for (const std::int32_t byte : previous.to_vector<std::int32_t>()) {
      for (std::int64_t c = 0; c < classes; ++c) weights_[byte * classes + c] -= rate * *grad++;
    }
  }

  std::vector<float> weights_ = std::vector<float>(classes * classes);
  lw::nn::SequencerCriterion criterion_{lw::nn::CrossEntropyCriterion({.size_average = false})};
};

/// One pass over the batches. Returns the mean loss of a character, in nats.
inline double train_epoch(Model& model, std::span<const Batch> batches) {
  double loss = 0;
  std::int64_t characters = 0;
  for (const Batch& batch : batches) {
    loss += model.train(batch);
    characters += batch.characters;
  }
  return loss / static_cast<double>(characters);
}

}  // namespace char_model
