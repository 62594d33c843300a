// A tier that shares a function, for the test that cmake/CheckSeal.cmake finds it.

inline int shared_helper() { return 1; }

namespace lanewise::unsealed {
inline int own_helper() { return 2; }
}  // namespace lanewise::unsealed

extern "C" int lanewise_unsealed_kernels() {
  return shared_helper() + lanewise::unsealed::own_helper();
}
