/* Go cannot take the address of its own functions for C, nor turn a handle into a pointer. */
#pragma once

#include <stowage/c.h>

enum stowage_go_question {
  ASK_READ,
  ASK_APPLY,
  ASK_LIST_OFFERINGS,
  ASK_LAUNCH,
  ASK_TERMINATE,
  ASK_GET_MACHINE,
  ASK_LIST_MACHINES,
  ASK_POLL_INTERRUPTIONS
};

stowage_code stowage_go_provisioner_new(const void* request, size_t size, uintptr_t handle,
                                        stowage_provisioner** provisioner, stowage_bytes* out);
