/* The bytes of a connection to `serve`, which runs in this process on a loopback port. */
#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>

#include "base/os_socket.h"
#include "base/os_thread.h"
#include "front/http/serve.h"
#include "front/stage.h"

enum { PATIENCE_MILLISECONDS = 100 }; /* A stream of events has no end. */

static void *serve(void *backend) {
    int never[2];
    Error error;
    if (os_socket_pair(never)) http_serve(backend, never[0], &error);
    abort();
}

/* On a port that was free a moment ago. */
static struct sockaddr_in start_server(void) {
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t length = sizeof address;
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(probe, (struct sockaddr *)&address, length) ||
        getsockname(probe, (struct sockaddr *)&address, &length))
        abort();
    os_close(probe);
    signal(SIGPIPE, SIG_IGN);
    Backend *backend = stage_backend();
    ((Settings *)backend->settings)->port = ntohs(address.sin_port);
    os_thread_detach(serve, backend);
    return address;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct sockaddr_in server;
    if (!server.sin_port) server = start_server();
    int client = socket(AF_INET, SOCK_STREAM, 0);
    while (connect(client, (struct sockaddr *)&server, sizeof server)) os_sleep(10);
    uint64_t deadline = os_now() + PATIENCE_MILLISECONDS;
    os_send(client, data, size, deadline);
    shutdown(client, SHUT_WR);
    char response[4096];
    while (os_await_input(client, deadline) && read(client, response, sizeof response) > 0) {
    }
    /* Without lingering, so that ports do not run out. */
    setsockopt(client, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    os_close(client);
    return 0;
}
