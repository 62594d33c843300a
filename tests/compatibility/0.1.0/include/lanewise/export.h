#ifndef LANEWISE_EXPORT_H
#define LANEWISE_EXPORT_H

/* The library is built with hidden symbols; this marks the ones that callers link against. A static
 * library marks none, or a shared object that links it would export them as its own. */
#ifdef LANEWISE_STATIC
#define LANEWISE_API
#else
#define LANEWISE_API __attribute__((visibility("default")))
#endif

#endif
