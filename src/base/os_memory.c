#include "base/os_memory.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALLEST_WORTH_IT = 4 * HUGE_PAGE };

void os_prefer_huge_pages(void *memory, size_t size) {
    if (size < SMALLEST_WORTH_IT) return;
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
