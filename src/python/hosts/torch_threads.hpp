#pragma once

namespace lanewise::python::torch {

/// Once the user has imported PyTorch, moves large calls to its OpenMP threads. Those spin for a
/// while after each of its operators, and would take the cores from any threads of ours.
void share_threads() noexcept;

}  // namespace lanewise::python::torch
