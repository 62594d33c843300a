#ifndef LANEWISE_VERSION_H
#define LANEWISE_VERSION_H

/* CMake and the Python package read the version from this line. */
#define LANEWISE_VERSION "0.2.0"

#define LANEWISE_VERSION_MAJOR 0
#define LANEWISE_VERSION_MINOR 2
#define LANEWISE_VERSION_PATCH 0

#endif
