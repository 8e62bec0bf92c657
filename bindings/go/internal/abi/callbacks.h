/* Go cannot take the address of its own functions for C, nor turn a handle into a pointer. */
#pragma once

#include <stowage/c.h>

/* A provider's callbacks go by their stowage_method. These are the others. */
enum { ASK_READ = 100, ASK_APPLY, ASK_HTTP, ASK_LOG, ASK_WAIT, ASK_SET_SOLD_OUT, ASK_RECLAIM };

void stowage_go_fill(stowage_callbacks* callbacks, uintptr_t handle);
stowage_code stowage_go_check_conformance(const void* request, size_t size, uintptr_t handle, int waits, int sells_out,
                                          int reclaims, stowage_bytes* out);
