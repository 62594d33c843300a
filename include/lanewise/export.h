#ifndef LANEWISE_EXPORT_H
#define LANEWISE_EXPORT_H

/* Marks a type that every shared object must take for the same. Windows compares them by name. */
#ifdef _WIN32
#define LANEWISE_VISIBLE
#else
#define LANEWISE_VISIBLE __attribute__((visibility("default")))
#endif

/* The library is built with hidden symbols; this marks the ones that callers link against. A static
 * library marks none, or a shared object that links it would export them as its own. */
#if defined(LANEWISE_STATIC)
#define LANEWISE_API
#elif !defined(_WIN32)
#define LANEWISE_API LANEWISE_VISIBLE
#elif defined(LANEWISE_BUILDING)
#define LANEWISE_API __declspec(dllexport)
#else
#define LANEWISE_API __declspec(dllimport)
#endif

#endif
