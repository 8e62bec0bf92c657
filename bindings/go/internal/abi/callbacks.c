#include "callbacks.h"

#include "_cgo_export.h"

#define FORWARD(name, question)                                                           \
  static void name(void* user, const uint8_t* request, size_t size, stowage_call* call) { \
    stowage_go_answer((uintptr_t)user, question, (uint8_t*)request, size, call);          \
  }

FORWARD(on_read, ASK_READ)
FORWARD(on_apply, ASK_APPLY)
FORWARD(on_list_offerings, STOWAGE_LIST_OFFERINGS)
FORWARD(on_launch, STOWAGE_LAUNCH)
FORWARD(on_terminate, STOWAGE_TERMINATE)
FORWARD(on_get_machine, STOWAGE_GET_MACHINE)
FORWARD(on_list_machines, STOWAGE_LIST_MACHINES)
FORWARD(on_poll_interruptions, STOWAGE_POLL_INTERRUPTIONS)
FORWARD(on_inspect, STOWAGE_INSPECT)
FORWARD(on_sweep, STOWAGE_SWEEP)
FORWARD(on_http, ASK_HTTP)
FORWARD(on_log, ASK_LOG)
FORWARD(on_wait, ASK_WAIT)
FORWARD(on_set_sold_out, ASK_SET_SOLD_OUT)
FORWARD(on_reclaim, ASK_RECLAIM)

static stowage_provider* on_make_provider(void* user, const char* cluster) {
  return stowage_go_make_provider((uintptr_t)user, (char*)cluster);
}

void stowage_go_fill(stowage_callbacks* callbacks, uintptr_t handle) {
  *callbacks = (stowage_callbacks){
      .size = sizeof(stowage_callbacks),
      .user = (void*)handle,
      .read = on_read,
      .apply = on_apply,
      .list_offerings = on_list_offerings,
      .launch = on_launch,
      .terminate = on_terminate,
      .get_machine = on_get_machine,
      .list_machines = on_list_machines,
      .poll_interruptions = on_poll_interruptions,
      .inspect = on_inspect,
      .sweep = on_sweep,
      .http = on_http,
      .log = on_log,
  };
}

stowage_code stowage_go_check_conformance(const void* request, size_t size, uintptr_t handle, int waits, int sells_out,
                                          int reclaims, stowage_bytes* out) {
  const stowage_rig rig = {
      .size = sizeof rig,
      .user = (void*)handle,
      .make_provider = on_make_provider,
      .wait = waits ? on_wait : NULL,
      .set_sold_out = sells_out ? on_set_sold_out : NULL,
      .reclaim = reclaims ? on_reclaim : NULL,
  };
  return stowage_check_conformance(request, size, &rig, out);
}
