// Stands in for malloc and memcmp, to make counts repeatable.
//
// glibc's malloc has a cost that depends on the state of its heap, which differs from library to library. Here a block
// costs the same whatever came before, and less than any of glibc's, so that saving one is not overrated.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>
#include <utility>

namespace {

constexpr std::size_t page = 4096, smallest = 64, arena_size = std::size_t(1) << 30, classes = 30;

// Each power of two has an arena, so a block's address gives its size, and its size is its alignment.
char* arenas;
std::atomic<std::size_t> used[classes];
thread_local void* free_blocks[classes];

std::size_t class_of(void* block) {
  return (static_cast<char*>(block) - arenas) / arena_size;
}

} // namespace

extern "C" {

void* malloc(std::size_t bytes) noexcept {
  const std::size_t power = std::bit_width(std::max(bytes, smallest) - 1);
  if (power >= classes) {
    return nullptr;
  }
  if (void* block = free_blocks[power]) {
    free_blocks[power] = *static_cast<void**>(block);
    return block;
  }
  if (!arenas) {
    arenas = static_cast<char*>(mmap(nullptr, classes * arena_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  }
  const std::size_t offset = used[power].fetch_add(std::size_t(1) << power);
  return arenas != MAP_FAILED && offset < arena_size ? arenas + power * arena_size + offset : nullptr;
}

void free(void* block) noexcept {
  if (block) {
    *static_cast<void**>(block) = std::exchange(free_blocks[class_of(block)], block);
  }
}

std::size_t malloc_usable_size(void* block) noexcept {
  return block ? std::size_t(1) << class_of(block) : 0;
}

void* calloc(std::size_t count, std::size_t bytes) noexcept {
  void* block = malloc(count * bytes);
  return block ? std::memset(block, 0, count * bytes) : nullptr;
}

void* realloc(void* old, std::size_t bytes) noexcept {
  void* block = malloc(bytes);
  if (block && old) {
    std::memcpy(block, old, std::min(bytes, malloc_usable_size(old)));
    free(old);
  }
  return block;
}

void* memalign(std::size_t alignment, std::size_t bytes) noexcept {
  return alignment <= page ? malloc(std::max(alignment, bytes)) : nullptr;
}

void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return memalign(alignment, bytes);
}

int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  return (*block = memalign(alignment, bytes)) == nullptr;
}

// glibc's memcmp takes another path near the end of a page, so its cost depends on where the stack is.
int memcmp(const void* left, const void* right, std::size_t bytes) noexcept {
  const auto *a = static_cast<const unsigned char*>(left), *b = static_cast<const unsigned char*>(right);
  for (; bytes >= 8 && __builtin_memcmp(a, b, 8) == 0; bytes -= 8) {
    a += 8, b += 8;
  }
  for (; bytes; --bytes, ++a, ++b) {
    if (*a != *b) {
      return *a - *b;
    }
  }
  return 0;
}

} // extern "C"
