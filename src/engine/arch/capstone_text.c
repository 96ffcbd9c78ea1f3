#include "engine/arch/capstone_text.h"

#include <pthread.h>

bool capstone_print(cs_arch arch, cs_mode mode, Bytes code, uint64_t start, uint64_t address,
                    Text *out) {
    /* Capstone 4 sets up shared tables on first use, without a lock of its own. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    csh handle;
    bool is_found = false;
    if (cs_open(arch, mode, &handle) == CS_ERR_OK) {
        cs_insn *instruction = cs_malloc(handle);
        while (instruction && !is_found && start <= address &&
               cs_disasm_iter(handle, &code.data, &code.size, &start, instruction))
            is_found = instruction->address == address;
        if (is_found) {
            text_format(out, "%s%s%s", instruction->mnemonic, instruction->op_str[0] ? " " : "",
                        instruction->op_str);
        }
        if (instruction) cs_free(instruction, 1);
        cs_close(&handle);
    }
    pthread_mutex_unlock(&lock);
    return is_found;
}
