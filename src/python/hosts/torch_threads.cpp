#include "python/hosts/torch_threads.hpp"

#include <Python.h>

#include "platform/loader.hpp"
#include "runtime/openmp.hpp"

namespace lanewise::python::torch {
namespace {

// PyTorch loads its runtime for the whole process, so the names lead there whatever its file is
// called.
void borrow_loaded_runtime() {
  void* const parallel = detail::find_function("GOMP_parallel");
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = reinterpret_cast<Function*>(detail::find_function_beside(parallel, name));
    return function != nullptr;
  };
  detail::OpenMp its{};
  if (find(its.parallel, "GOMP_parallel") && find(its.get_level, "omp_get_level") &&
      find(its.get_max_threads, "omp_get_max_threads") &&
      find(its.get_num_threads, "omp_get_num_threads") &&
      find(its.get_proc_bind, "omp_get_proc_bind") &&
      find(its.get_thread_num, "omp_get_thread_num") &&
      find(its.set_num_threads, "omp_set_num_threads")) {
    find(its.pause_resource_all, "omp_pause_resource_all");
    detail::borrow_openmp(its);
  }
}

}  // namespace

void share_threads() noexcept {
  static bool has_looked = false;
  if (has_looked || PyDict_GetItemString(PyImport_GetModuleDict(), "torch._C") == nullptr) return;
  has_looked = true;
  borrow_loaded_runtime();
}

}  // namespace lanewise::python::torch
