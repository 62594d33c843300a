/* Loads a plugin, unloads it, and goes on while the threads that it started still run. */

#include <dlfcn.h>
#include <unistd.h>

#include "expect.h"

int main(int argc, char** argv) {
  EXPECT(argc == 2);
  void* const plugin = dlopen(argv[1], RTLD_NOW);
  EXPECT(plugin != NULL && dlclose(plugin) == 0);
  sleep(1);
  return 0;
}
