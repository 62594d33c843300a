#ifndef LANEWISE_EXPORT_H
#define LANEWISE_EXPORT_H

/* The library is built with hidden symbols; this marks the ones that callers link against. */
#define LANEWISE_API __attribute__((visibility("default")))

#endif
