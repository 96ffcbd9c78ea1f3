#include "base/os_socket.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/vec.h"

bool os_socket_pair(int ends[2]) {
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0;
}

static Transfer transfer(int socket, char *data, size_t size, uint64_t deadline, bool is_sending) {
    while (size) {
        ssize_t count = is_sending ? send(socket, data, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                   : recv(socket, data, size, MSG_DONTWAIT);
        if (count > 0) {
            data += count;
            size -= (size_t)count;
            continue;
        }
        if (count == 0 || (errno != EAGAIN && errno != EINTR)) return TRANSFER_CLOSED;
        uint64_t now = os_now();
        if (now >= deadline) return TRANSFER_LATE;
        struct pollfd wanted = {.fd = socket, .events = is_sending ? POLLOUT : POLLIN};
        poll(&wanted, 1, (int)MIN(deadline - now, INT_MAX));
    }
    return TRANSFER_DONE;
}

Transfer os_send(int socket, const void *data, size_t size, uint64_t deadline) {
    return transfer(socket, (char *)data, size, deadline, true);
}

Transfer os_receive(int socket, void *buffer, size_t size, uint64_t deadline) {
    return transfer(socket, buffer, size, deadline, false);
}

bool os_await_input(int descriptor, uint64_t deadline) {
    struct pollfd wanted = {.fd = descriptor, .events = POLLIN};
    for (uint64_t now = os_now();; now = os_now()) {
        if (poll(&wanted, 1, now < deadline ? (int)MIN(deadline - now, INT_MAX) : 0) > 0)
            return true;
        if (os_now() >= deadline) return false;
    }
}
