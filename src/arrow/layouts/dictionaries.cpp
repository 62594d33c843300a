// A result keeps its input's dictionary whole. If its pieces have several, it merges them.

#include <queue>
#include <unordered_map>

#include "arrow/layouts/gather.hpp"

namespace lanewise::detail {
namespace {

/// For each of several dictionaries, where each of its values lies in the merged one.
using MergedPlaces = std::vector<std::vector<Index>>;

/// Each value once, in order of first appearance.
Owned<ArrowArray> merge_values(const Job& job, const Field& values,
                               std::span<ArrowArray* const> dictionaries, MergedPlaces& places) {
  std::unordered_map<std::string, Index> seen;
  std::string key;
  PieceList distinct;
  for (ArrowArray* const dictionary : dictionaries) {
    std::vector<Index>& own = places.emplace_back(dictionary->length);
    std::vector<Index> firsts;
    for (Index i = 0; i < dictionary->length; ++i) {
      key.clear();
      append_key(job, values, *dictionary, i, key);
      const auto [entry, is_new] = seen.try_emplace(key, std::ssize(seen));
      if (is_new) firsts.push_back(i);
      own[i] = entry->second;
    }
    distinct.add(*dictionary, 0, std::move(firsts), dictionary->length);
  }
  return gather(job, values, distinct.pieces);
}

/// A topological sort of the `count` merged values, in which each dictionary is a chain. Where that
/// leaves a choice, the value that appeared first comes first.
std::vector<Index> order_of_all(const Job& job, const Field& field, const MergedPlaces& places,
                                Index count) {
  std::vector<std::vector<Index>> followers(count);
  std::vector<Index> waits_for(count);
  for (const std::vector<Index>& chain : places) {
    for (std::size_t i = 1; i < chain.size(); ++i) {
      if (chain[i] == chain[i - 1]) continue;
      followers[chain[i - 1]].push_back(chain[i]);
      ++waits_for[chain[i]];
    }
  }
  std::priority_queue<Index, std::vector<Index>, std::greater<>> ready;
  for (Index value = 0; value < count; ++value) {
    if (waits_for[value] == 0) ready.push(value);
  }
  std::vector<Index> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const Index value : followers[order.back()]) {
      if (--waits_for[value] == 0) ready.push(value);
    }
  }
  if (std::ssize(order) < count)
    job.check.fail({field, " is ordered, but the batches' dictionaries disagree on the order"});
  return order;
}

void restore_order(Job job, const Field& field, Owned<ArrowArray>& merged, MergedPlaces& places) {
  std::vector<Index> order = order_of_all(job, field, places, merged->length);
  std::vector<Index> ranks(order.size());
  for (Index rank = 0; rank < std::ssize(order); ++rank) ranks[order[rank]] = rank;
  for (std::vector<Index>& own : places) {
    for (Index& place : own) place = ranks[place];
  }
  PieceList sorted;
  sorted.add(*merged, 0, std::move(order), merged->length);
  job.owns_input = true;
  merged = gather(job, field.children[0], sorted.pieces);
}

Owned<ArrowArray> whole_dictionary(const Job& job, const Field& values, ArrowArray& dictionary) {
  if (job.owns_input) return Owned(dictionary);
  PieceList all;
  all.add(dictionary, 0, job.allocator, std::vector<RowRun>{{0, dictionary.length}},
          dictionary.length);
  return gather(job, values, all.pieces);
}

}  // namespace

Index dictionary_index(const Job& job, const Field& field, const std::byte* indices, Index i,
                       Index length) {
  std::uint64_t index = 0;
  std::memcpy(&index, indices + i * field.width, field.width);
  if (index >= std::min<std::uint64_t>(length, field.most_dictionary_values()))
    job.check.fail({field, " has an index outside its dictionary of ", length});
  return static_cast<Index>(index);
}

void gather_dictionary(const Job& job, const Field& field, Pieces pieces, ResultArray& out) {
  const Index size = field.width;
  const Field& values = field.children[0];
  std::byte* const indices = out.add(gather_elements(job, pieces, 1, size));
  std::vector<ArrowArray*> dictionaries;
  std::vector<Index> dictionary_of_piece;
  for (const Piece& piece : pieces) {
    ArrowArray& own = *piece.array->dictionary;
    if (own.length > 0 &&
        (dictionaries.empty() || !is_same_array(values, *dictionaries.back(), own)))
      dictionaries.push_back(&own);
    dictionary_of_piece.push_back(std::ssize(dictionaries) - 1);
  }
  if (dictionaries.size() <= 1) {
    out.dictionary = dictionaries.empty() ? gather(job, values, {})
                                          : whole_dictionary(job, values, *dictionaries[0]);
    return;
  }

  MergedPlaces places;
  out.dictionary = merge_values(job, values, dictionaries, places);
  if (out.dictionary->length > field.most_dictionary_values()) {
    job.check.fail({"the indices of ", field, " would overflow: the batches' dictionaries have ",
                    out.dictionary->length, " values together, but the indices have ", 8 * size,
                    " bits"});
  }
  if ((field.schema->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0)
    restore_order(job, field, out.dictionary, places);
  const auto* const validity = static_cast<const std::byte*>(out.pointers[0]);
  job.for_each(pieces, [&](const Piece& piece) {
    const Index own = dictionary_of_piece[&piece - pieces.data()];
    for (Index k = piece.at; k < piece.at + piece.rows->count(); ++k) {
      if (!is_valid_row(validity, k)) continue;
      const Index index = dictionary_index(job, field, indices, k, piece.array->dictionary->length);
      write_integer(indices + k * size, size, places[own][index]);
    }
  });
}

}  // namespace lanewise::detail
