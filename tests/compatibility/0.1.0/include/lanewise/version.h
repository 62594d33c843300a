#ifndef LANEWISE_VERSION_H
#define LANEWISE_VERSION_H

/* CMake and the Python package read the version from this line. */
#define LANEWISE_VERSION "0.1.0"

#define LANEWISE_VERSION_MAJOR 0
#define LANEWISE_VERSION_MINOR 1
#define LANEWISE_VERSION_PATCH 0

#endif
