// Copies a file to standard output without its spaces and control characters: tr -d '\000- '.

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <exception>
#include <lanewise/lanewise.hpp>
#include <span>
#include <system_error>
#include <vector>

namespace lw = lanewise;

namespace {

void require(bool ok, const char* what) {
  if (!ok) throw std::system_error(errno, std::generic_category(), what);
}

void strip_spaces(const char* path) {
  std::FILE* file = std::fopen(path, "rb");
  require(file != nullptr, path);

  // Small enough to stay in cache between the read, the filter and the write.
  std::vector<unsigned char> buffer(256 * 1024);
  std::size_t total = 0;
  std::size_t total_kept = 0;
  std::chrono::duration<double> filtering{};

  while (const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file)) {
    const std::span block(buffer.data(), size);
    const auto start = std::chrono::steady_clock::now();
    const std::size_t kept = lw::compress_if(block, lw::Compare::greater, ' ', block);
    filtering += std::chrono::steady_clock::now() - start;

    require(std::fwrite(block.data(), 1, kept, stdout) == kept, "standard output");
    total += size;
    total_kept += kept;
  }
  require(std::ferror(file) == 0, path);
  require(std::fflush(stdout) == 0, "standard output");
  std::fclose(file);

  std::fprintf(stderr, "%s: kept %zu of %zu bytes, at %.1f GB/s without the I/O\n",
               lw::isa().data(), total_kept, total,
               total == 0 ? 0 : total / filtering.count() / 1e9);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: strip_spaces FILE > OUTPUT\n", stderr);
    return 2;
  }
  try {
    strip_spaces(argv[1]);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "strip_spaces: %s\n", error.what());
    return 1;
  }
}
