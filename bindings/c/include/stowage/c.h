/* Stowage from C, and from any language that can call it. Link with `pkg-config --libs stowage-c`.
 *
 *   stowage_bytes plan;
 *   if (stowage_solve(catalog, request, request_size, NULL, &plan) == STOWAGE_OK) {
 *     use(plan.data, plan.size);
 *   } else if (plan.data != NULL) {
 *     fprintf(stderr, "%s\n", (const char*)plan.data);
 *   }
 *   stowage_bytes_free(&plan);
 *
 * Requests and replies are protobuf messages of the package stowage.v1, whose .proto files are installed under
 * stowage/v1. A request with a field that this version does not know is refused, as the field may be a constraint.
 *
 * No function keeps a pointer to its request, throws, or installs a signal handler. All may be called from many threads
 * at once, on the same handle too, but a handle is freed only once no call is using it. Freeing NULL does nothing.
 * Later versions only add to this ABI. docs/c.md has more. */
#ifndef STOWAGE_C_H_
#define STOWAGE_C_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". Never freed. */
const char* stowage_version(void);

/* Numbered as in gRPC and Abseil. Treat a code that is not listed as STOWAGE_UNKNOWN. */
typedef int32_t stowage_code;
enum {
  STOWAGE_OK = 0,
  STOWAGE_CANCELLED = 1,
  STOWAGE_UNKNOWN = 2,
  STOWAGE_INVALID_ARGUMENT = 3,
  STOWAGE_DEADLINE_EXCEEDED = 4,
  STOWAGE_NOT_FOUND = 5,
  STOWAGE_PERMISSION_DENIED = 7,
  STOWAGE_RESOURCE_EXHAUSTED = 8,
  STOWAGE_FAILED_PRECONDITION = 9,
  STOWAGE_INTERNAL = 13,
  STOWAGE_UNAVAILABLE = 14,
  STOWAGE_UNAUTHENTICATED = 16
};

/* What a function gives back through `out`: its reply if it returns STOWAGE_OK, else a message in UTF-8. Either is
 * followed by a zero byte that `size` does not count, and is yours to free. `data` is NULL if there is no reply, or no
 * memory for the message. `out` is overwritten without being read, and may be NULL. */
typedef struct stowage_bytes {
  uint8_t* data;
  size_t size;
} stowage_bytes;

/* Leaves `bytes` empty, so a second call does nothing. */
void stowage_bytes_free(stowage_bytes* bytes);

/* Lets one thread end another's calls early, with STOWAGE_CANCELLED. Once cancelled, it stays so. */
typedef struct stowage_cancellation stowage_cancellation;

stowage_cancellation* stowage_cancellation_new(void); /* NULL if there is no memory */
void stowage_cancellation_cancel(stowage_cancellation* cancellation);
void stowage_cancellation_free(stowage_cancellation* cancellation);

/* What can be bought, checked and indexed once for any number of calls. Immutable. */
typedef struct stowage_catalog stowage_catalog;

/* CatalogSource -> no reply. `*catalog` is NULL after an error. */
stowage_code stowage_catalog_new(const void* request, size_t size, stowage_catalog** catalog, stowage_bytes* out);
/* -> Inventory, in which every offering has an id. */
stowage_code stowage_catalog_inventory(const stowage_catalog* catalog, stowage_bytes* out);
void stowage_catalog_free(stowage_catalog* catalog);

/* In these five, `catalog` replaces any that the input's problem holds. It may be NULL, and so may `cancellation`. */

/* Input -> Reading: the problem that the others would work on, to change, to save or to use again. */
stowage_code stowage_read(const stowage_catalog* catalog, const void* request, size_t size,
                          const stowage_cancellation* cancellation, stowage_bytes* out);
/* SolveRequest -> Plan. A pod that cannot be placed is listed in the plan, and is no error. */
stowage_code stowage_solve(const stowage_catalog* catalog, const void* request, size_t size,
                           const stowage_cancellation* cancellation, stowage_bytes* out);
/* ConsolidateRequest -> Consolidation. */
stowage_code stowage_consolidate(const stowage_catalog* catalog, const void* request, size_t size,
                                 const stowage_cancellation* cancellation, stowage_bytes* out);
/* VerifyRequest -> Verdict. An invalid plan is no error. */
stowage_code stowage_verify(const stowage_catalog* catalog, const void* request, size_t size,
                            const stowage_cancellation* cancellation, stowage_bytes* out);
/* SimulateRequest -> SimulationReport. */
stowage_code stowage_simulate(const stowage_catalog* catalog, const void* request, size_t size,
                              const stowage_cancellation* cancellation, stowage_bytes* out);

/* BootDataRequest -> the boot data itself, in no message and not encoded. It holds the join token: do not log it. */
stowage_code stowage_render_boot_data(const void* request, size_t size, stowage_bytes* out);

/* A question from the library to a callback. It and the request last until the callback returns. */
typedef struct stowage_call stowage_call;

/* Must call stowage_call_answer and then return; a call with no answer has failed with STOWAGE_INTERNAL. */
typedef void (*stowage_callback)(void* user, const uint8_t* request, size_t size, stowage_call* call);

/* Copies `message`, which says what went wrong and may be NULL, and `reply`. From one thread at a time; the last
 * answer holds. */
void stowage_call_answer(stowage_call* call, stowage_code code, const char* message, const void* reply, size_t size);
/* How many milliseconds the callback still has: 0 once it should give up, as when the provisioner is stopped, and
 * INT64_MAX if it has no deadline. A slow callback asks again and again, from any thread. */
int64_t stowage_call_time_left(const stowage_call* call);
/* For the callback `http`, once it has answered STOWAGE_OK: takes the next piece of the reply's body. It may block.
 * Returns 0 if no more is wanted. */
int stowage_call_write(stowage_call* call, const void* data, size_t size);

/* Each function that takes these says which members it uses. The others may be NULL. */
typedef struct stowage_callbacks {
  size_t size; /* sizeof(stowage_callbacks), as optional members may be added at the end */
  void* user;  /* passed to each callback */

  /* The cluster. These are called on the thread of stowage_provisioner_run. */
  stowage_callback read;  /* -> Snapshot. A failure becomes the event READ_FAILED, and is tried again in a second. */
  stowage_callback apply; /* Actions ->. Needs no answer: whatever a later snapshot lacks is asked for again. */

  /* The provider. These are called on the library's threads, many at once. Answer STOWAGE_RESOURCE_EXHAUSTED for no
   * stock or quota, STOWAGE_NOT_FOUND for no such machine, and STOWAGE_UNAVAILABLE if a repeat may succeed.
   * docs/providers/writing.md says what each code leads to. */
  stowage_callback list_offerings;     /* ListOfferingsRequest -> Inventory */
  stowage_callback launch;             /* LaunchRequest -> LaunchResult, which is read after a failure too */
  stowage_callback terminate;          /* MachineRequest -> */
  stowage_callback get_machine;        /* MachineRequest -> Machine */
  stowage_callback list_machines;      /* ListMachinesRequest -> MachineList */
  stowage_callback poll_interruptions; /* -> InterruptionList; may be NULL */
  stowage_callback inspect;            /* InspectRequest -> Inspection; may be NULL */
  stowage_callback sweep;              /* SweepRequest ->; may be NULL */

  /* The library opens no socket: this makes one attempt at one request, and is called on many threads at once.
   * HttpRequest -> HttpResponse. Answer STOWAGE_OK as soon as the headers have come, whatever the status; then give the
   * body to stowage_call_write as it comes, and answer again if it breaks off. Verify TLS, follow no redirect, and give
   * up when stowage_call_time_left says so. A failure is STOWAGE_PERMISSION_DENIED for a certificate that does not
   * verify, STOWAGE_INVALID_ARGUMENT for a bad setting, and else STOWAGE_UNAVAILABLE. */
  stowage_callback http;
  stowage_callback log; /* LogLine ->. Needs no answer. Called on many threads at once; may be NULL. */
} stowage_callbacks;

/* Where machines come from: your callbacks, the clouds of a providers file, or a cloud in memory. */
typedef struct stowage_provider stowage_provider;

/* ProviderSource -> no reply. Copies `callbacks`: the provider's for an empty source, `http` for a providers file, and
 * none for the fake. They may be called until the provider is freed. `*provider` is NULL after an error. */
stowage_code stowage_provider_new(const void* request, size_t size, const stowage_callbacks* callbacks,
                                  stowage_provider** provider, stowage_bytes* out);

/* Each has the request and the reply of the callback of its name. */
typedef int32_t stowage_method;
enum {
  STOWAGE_LIST_OFFERINGS = 1,
  STOWAGE_LAUNCH = 2, /* but -> LaunchOutcome, with STOWAGE_OK even if the launch has failed */
  STOWAGE_TERMINATE = 3,
  STOWAGE_GET_MACHINE = 4,
  STOWAGE_LIST_MACHINES = 5,
  STOWAGE_POLL_INTERRUPTIONS = 6,
  STOWAGE_INSPECT = 7,
  STOWAGE_SWEEP = 8
};

/* `time_left` is in milliseconds, and INT64_MAX for no deadline. `cancellation` may be NULL. */
stowage_code stowage_provider_call(stowage_provider* provider, stowage_method method, const void* request, size_t size,
                                   int64_t time_left, const stowage_cancellation* cancellation, stowage_bytes* out);
/* Waits for its own threads. Its machines run on. */
void stowage_provider_free(stowage_provider* provider);

/* The test cloud that stowage_check_conformance works on; stowage/conformance.h says what each member must do. All are
 * called on the thread of that function, and need no answer. */
typedef struct stowage_rig {
  size_t size; /* sizeof(stowage_rig) */
  void* user;
  /* A new provider, or NULL on failure. It stays yours, to free once the check has returned. */
  stowage_provider* (*make_provider)(void* user, const char* cluster);
  /* These may be NULL. */
  stowage_callback wait;         /* -> */
  stowage_callback set_sold_out; /* SoldOut -> */
  stowage_callback reclaim;      /* Machine -> */
} stowage_rig;

/* ConformanceRequest -> ConformanceReport. It launches and terminates about ten machines. */
stowage_code stowage_check_conformance(const void* request, size_t size, const stowage_rig* rig, stowage_bytes* out);

/* A whole autoscaler, the same as `stowage run`: it elects a leader, watches the cluster, buys, steers and drains. */
typedef struct stowage_controller stowage_controller;

/* ControllerOptions -> no reply. Copies `http` and `log` of `callbacks`; `http` adds the cluster's credentials to each
 * request. `provider` is freed only after the run. `*controller` is NULL after an error. */
stowage_code stowage_controller_new(const void* request, size_t size, stowage_provider* provider,
                                    const stowage_callbacks* callbacks, stowage_controller** controller,
                                    stowage_bytes* out);
/* For a providers file that your callbacks wrap: it gets join tokens from this controller, which follows its reloads,
 * as if it had been given to stowage_controller_new. Call it at any time, as often as you like. No reply. */
stowage_code stowage_controller_adopt(stowage_controller* controller, stowage_provider* provider, stowage_bytes* out);
/* Blocks until it is stopped, has handed its lease back and every callback has returned. It fails only if it cannot
 * start; later errors are logged and tried again. A controller runs once. No reply. */
stowage_code stowage_controller_run(stowage_controller* controller, stowage_bytes* out);
/* -> the text to serve for `path`: "/metrics", "/healthz" or "/readyz". Serve STOWAGE_UNAVAILABLE and its message as
 * 503, and STOWAGE_NOT_FOUND as 404. */
stowage_code stowage_controller_page(const stowage_controller* controller, const char* path, stowage_bytes* out);
/* Returns at once, and may be called before, during or after the run, and from a callback. */
void stowage_controller_stop(stowage_controller* controller);
void stowage_controller_free(stowage_controller* controller);

/* The controller's loop alone, for a program that reads and changes the cluster itself. Only one may act on a cluster
 * at a time. */
typedef struct stowage_provisioner stowage_provisioner;

/* DriverOptions -> no reply. Copies the cluster's and the provider's `callbacks`. `*provisioner` is NULL after an
 * error. */
stowage_code stowage_provisioner_new(const void* request, size_t size, const stowage_callbacks* callbacks,
                                     stowage_provisioner** provisioner, stowage_bytes* out);
/* Blocks until it is stopped and every callback has returned. A provisioner runs once. No reply. */
stowage_code stowage_provisioner_run(stowage_provisioner* provisioner, stowage_bytes* out);
/* These two return at once, and may be called before, during or after the run, and from a callback. Wake it whenever
 * the cluster changes. Stopping is safe at any point: the next provisioner takes over from the stored claims. */
void stowage_provisioner_wake(stowage_provisioner* provisioner);
void stowage_provisioner_stop(stowage_provisioner* provisioner);
void stowage_provisioner_free(stowage_provisioner* provisioner);

#ifdef __cplusplus
}
#endif

#endif /* STOWAGE_C_H_ */
