#include "engine/query/request.h"

#include <errno.h>

#include "base/os_file.h"

bool request_hand_over(Request *request, Bytes bytes) {
    return os_write_all(request->tray, bytes.data, bytes.size) ||
           error_set(&request->error, "cannot hand over %zu bytes: %s", bytes.size,
                     strerror(errno));
}
