# Fails if a header under DIRECTORY uses OpenMP, or includes anything but lanewise's own headers
# and the standard library's. That keeps xsimd and intrinsics from users.
file(GLOB_RECURSE headers ${DIRECTORY}/*)
if(NOT headers)
  message(FATAL_ERROR "${DIRECTORY} holds no header")
endif()
foreach(header ${headers})
  file(STRINGS ${header} lines REGEX "^[ \t]*#[ \t]*(include|pragma[ \t]+omp)")
  list(FILTER lines EXCLUDE REGEX "^#include (\"lanewise/[a-z_/.]+\"|<[a-z_]+>|<std[a-z]+\\.h>)")
  if(lines)
    message(SEND_ERROR "${header} has: ${lines}")
  endif()
endforeach()
