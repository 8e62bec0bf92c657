#include "callbacks.h"

#include "_cgo_export.h"

#define FORWARD(name, question)                                                           \
  static void name(void* user, const uint8_t* request, size_t size, stowage_call* call) { \
    stowage_go_answer((uintptr_t)user, question, (uint8_t*)request, size, call);          \
  }

FORWARD(on_read, ASK_READ)
FORWARD(on_apply, ASK_APPLY)
FORWARD(on_list_offerings, ASK_LIST_OFFERINGS)
FORWARD(on_launch, ASK_LAUNCH)
FORWARD(on_terminate, ASK_TERMINATE)
FORWARD(on_get_machine, ASK_GET_MACHINE)
FORWARD(on_list_machines, ASK_LIST_MACHINES)
FORWARD(on_poll_interruptions, ASK_POLL_INTERRUPTIONS)

stowage_code stowage_go_provisioner_new(const void* request, size_t size, uintptr_t handle,
                                        stowage_provisioner** provisioner, stowage_bytes* out) {
  const stowage_callbacks callbacks = {
      .size = sizeof callbacks,
      .user = (void*)handle,
      .read = on_read,
      .apply = on_apply,
      .list_offerings = on_list_offerings,
      .launch = on_launch,
      .terminate = on_terminate,
      .get_machine = on_get_machine,
      .list_machines = on_list_machines,
      .poll_interruptions = on_poll_interruptions,
  };
  return stowage_provisioner_new(request, size, &callbacks, provisioner, out);
}
