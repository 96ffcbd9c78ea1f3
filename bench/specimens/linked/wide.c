/* Uses much of a C library, so that a static build holds it. Never run. */
#define _GNU_SOURCE
#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#ifndef _WIN32
#include <arpa/inet.h>
#include <fcntl.h>
#include <glob.h>
#include <netdb.h>
#include <poll.h>
#include <regex.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <syslog.h>
#endif

#define OWN __attribute__((noinline))

OWN static int own_compare(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

OWN size_t own_count_words(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += !isspace((unsigned char)*text) && isspace((unsigned char)text[1]);
    return count;
}

OWN void *own_allocate(size_t size) {
    void *memory = malloc(size);
    if (!memory) abort();
    return memory;
}

OWN static void *own_worker(void *argument) {
    double *value = argument;
    *value = pow(*value, 1.5) + sin(*value) + log(*value);
    return NULL;
}

OWN int own_read_table(const char *path) {
    int numbers[64], count = 0;
    FILE *file = fopen(path, "rb");
    while (file && count < 64 && fscanf(file, "%d", &numbers[count]) == 1) count++;
    qsort(numbers, (size_t)count, sizeof *numbers, own_compare);
    if (file && !fseek(file, 0, SEEK_END)) fprintf(stderr, "%ld bytes\n", ftell(file));
    return file ? fclose(file) + numbers[0] : rename(path, "table.old");
}

OWN int own_date(const char *text) {
    struct tm parts = {0};
    wchar_t wide[40];
    sscanf(text, "%d-%d", &parts.tm_year, &parts.tm_mon);
    mbstowcs(wide, text, 40);
    return (int)mktime(&parts) + (int)wcslen(wide) + (int)strtoul(text, NULL, 16);
}

#ifndef _WIN32
OWN int own_greet(const char *host) {
    struct addrinfo *found;
    if (getaddrinfo(host, "7", NULL, &found)) return -1;
    struct pollfd link = {socket(found->ai_family, SOCK_STREAM, 0), POLLIN, 0};
    char reply[32] = "";
    if (!connect(link.fd, found->ai_addr, found->ai_addrlen) && write(link.fd, "hello\n", 6) > 0 &&
        poll(&link, 1, 100) > 0)
        recv(link.fd, reply, sizeof reply - 1, 0);
    syslog(LOG_INFO, "reply %s", reply);
    return close(link.fd);
}

OWN int own_search(const char *pattern) {
    regex_t compiled;
    glob_t files;
    int status = 0;
    if (regcomp(&compiled, pattern, REG_EXTENDED) || glob("*.txt", 0, NULL, &files)) return 1;
    if (!regexec(&compiled, files.gl_pathv[0], 0, NULL, 0) && !fork())
        execlp("true", "true", (char *)NULL);
    waitpid(-1, &status, 0);
    return status + (mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(pattern, O_RDONLY), 0) != NULL);
}
#endif

int main(int count, char **arguments) {
    pthread_t thread;
    struct stat state;
    double *value = own_allocate(sizeof *value);
    *value = atof(arguments[0]);
    setlocale(LC_ALL, "");
    signal(SIGINT, SIG_IGN);
    srand((unsigned)time(NULL));
    pthread_create(&thread, NULL, own_worker, value);
    pthread_join(thread, NULL);
    printf("%g %zu %d\n", *value, own_count_words(strdup(arguments[0])), rand());
    if (stat(arguments[0], &state)) perror(strstr(arguments[0], arguments[count - 1]));
#ifndef _WIN32
    count += own_greet(arguments[1]) + own_search(strtok(arguments[2], ",;"));
#endif
    return count + own_read_table(arguments[1]) + own_date(arguments[2]);
}
