#ifdef _WIN32

#ifndef NOMINMAX
#define NOMINMAX
#endif
#define WIN32_LEAN_AND_MEAN
#include <malloc.h>
#include <windows.h>

#include <algorithm>
#include <array>
#include <bit>
#include <exception>
#include <span>
#include <thread>

#include "platform/system.hpp"

namespace lanewise::detail {

std::int64_t last_level_cache_bytes() {
  // Enough for one group of 64 processors, which is all that this call describes.
  std::array<SYSTEM_LOGICAL_PROCESSOR_INFORMATION, 512> parts;
  DWORD bytes = sizeof parts;
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) return 0;
  for (const auto& part : std::span(parts).first(bytes / sizeof parts[0])) {
    if (part.Relationship == RelationCache && part.Cache.Level == 3) return part.Cache.Size;
  }
  return 0;
}

int allowed_cpus() {
  // The masks are empty for a process that spans several groups of processors.
  DWORD_PTR allowed = 0;
  DWORD_PTR present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  if (allowed != 0) return std::popcount(allowed);
  return std::max(1, static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

// No thread may leave the mask of its process.
int cpus_of_all_threads() { return allowed_cpus(); }

double cpu_quota() {
  // A container is a job, whose rate is in ten-thousandths of the whole machine. These names are
  // from JOBOBJECT_CPU_RATE_CONTROL_INFORMATION, which older headers of MinGW lack.
  constexpr auto cpu_rate_control = static_cast<JOBOBJECTINFOCLASS>(15);
  constexpr DWORD enable_and_hard_cap = 0x1 | 0x4;
  struct {
    DWORD control_flags;
    DWORD cpu_rate;
  } job{};
  QueryInformationJobObject(nullptr, cpu_rate_control, &job, sizeof job, nullptr);
  if ((job.control_flags & enable_and_hard_cap) != enable_and_hard_cap) return 0;
  return job.cpu_rate * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) / 1e4;
}

bool start_worker(void (*body)()) {
  try {
    std::thread(body).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

void keep_library_loaded() {
  HMODULE library = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&start_worker), &library);
}

void on_fork(void (* /*before*/)(), void (* /*in_child*/)()) {}
bool is_forked_child() { return false; }

void* allocate_aligned(std::size_t alignment, std::size_t bytes) {
  return _aligned_malloc(bytes, alignment);
}

void free_aligned(void* memory) { _aligned_free(memory); }

// Large pages need a privilege here, and cannot be asked for afterwards.
void prefer_huge_pages(void* /*pages*/, std::size_t /*bytes*/) {}

void allow_discarding(void* pages, std::size_t bytes) {
  VirtualAlloc(pages, bytes, MEM_RESET, PAGE_READWRITE);
}

}  // namespace lanewise::detail

#endif
