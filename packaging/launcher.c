/* Starts a program of the self-contained build with that build's own loader and libraries, so that
 * it needs nothing of the system but the kernel. It is linked statically, and copied under each
 * program's name. packaging/portable.py has the layout. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OWN_ARGUMENTS = 6, MORE = 64 };

int main(int count, char **given) {
    char self[PATH_MAX] = "", libraries[PATH_MAX + MORE], loader[PATH_MAX + 2 * MORE],
         program[2 * PATH_MAX + 2 * MORE];
    char *name = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? strrchr(self, '/') : NULL;
    char **arguments = name ? calloc((size_t)count + OWN_ARGUMENTS, sizeof *arguments) : NULL;
    if (!arguments) {
        (void)fputs("vitrine: cannot find its own folder; /proc must be mounted\n", stderr);
        return 1;
    }
    *name++ = 0;
    (void)snprintf(libraries, sizeof libraries,
                   strcmp(strrchr(self, '/') ? strrchr(self, '/') : "", "/bin") == 0
                       ? "%s/../lib/vitrine"
                       : "%s",
                   self);
    (void)snprintf(loader, sizeof loader, "%s/loader", libraries);
    (void)snprintf(program, sizeof program, "%s/programs/%s", libraries, name);
    /* The loader parts a path at colons, and a folder's name may have one. */
    char *own[OWN_ARGUMENTS] = {loader,    "--library-path", "$ORIGIN/..",
                                "--argv0", given[0],         program};
    memcpy(arguments, own, sizeof own);
    memcpy(arguments + OWN_ARGUMENTS, given + 1, (size_t)count * sizeof *given);
    execv(loader, arguments);
    perror(loader);
    free(arguments);
    return 1;
}
