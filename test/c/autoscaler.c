/* Calls what the C ABI has gained since test/compat/c was written. It opens no socket. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/c.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition), _Exit(1)))
#define CALLBACK(name) static void name(void* user, const uint8_t* request, size_t size, stowage_call* call)

/* Protobuf messages of strings and other messages, whose field numbers are below 16. */
typedef struct {
  uint8_t data[1024];
  size_t size;
} message;

static message field(message to, unsigned number, const void* data, size_t size) {
  CHECK(to.size + size + 3 <= sizeof to.data);
  to.data[to.size++] = (uint8_t)(number << 3 | 2);
  if (size > 0x7F) to.data[to.size++] = (uint8_t)(size | 0x80);
  to.data[to.size++] = (uint8_t)(size > 0x7F ? size >> 7 : size);
  memcpy(to.data + to.size, data, size);
  to.size += size;
  return to;
}
static message text(message to, unsigned number, const char* value) { return field(to, number, value, strlen(value)); }
static message nested(message to, unsigned number, message inner) { return field(to, number, inner.data, inner.size); }

static const message empty = {.size = 0};

static bool holds(const uint8_t* data, size_t size, const char* part) {
  for (size_t at = 0, length = strlen(part); at + length <= size; ++at) {
    if (memcmp(data + at, part, length) == 0) return true;
  }
  return false;
}

/* Frees `out`. */
static bool says(stowage_bytes* out, const char* part) {
  const bool found = holds(out->data, out->size, part);
  if (!found && out->data != NULL) fprintf(stderr, "%s\n", (const char*)out->data);
  stowage_bytes_free(out);
  return found;
}

static void check_boot_data(void) {
  const message k3s = {{0x08, 1}, 2};
  const message join = text(text(text(k3s, 2, "https://10.0.0.2:6443"), 3, "a-join-token"), 5, "v1.33.4+k3s1");
  const message request = nested(nested(empty, 1, join), 2, nested(empty, 1, text(empty, 1, "web-1")));
  stowage_bytes out;
  CHECK(stowage_render_boot_data(request.data, request.size, &out) == STOWAGE_OK && says(&out, "a-join-token"));
  const message bare = nested(empty, 1, k3s);
  CHECK(stowage_render_boot_data(bare.data, bare.size, &out) == STOWAGE_INVALID_ARGUMENT && says(&out, "server"));
}

/* A CatalogSource with two types, at $0.10 and $0.20 an hour. */
static message catalog_source(void) {
  const message prices[] = {{{0x30, 0x80, 0xC2, 0xD7, 0x2F}, 5}, {{0x30, 0x80, 0x84, 0xAF, 0x5F}, 5}};
  const char* names[] = {"small", "large"};
  const char* cores[] = {"4", "8"};
  message inventory = empty;
  for (int i = 0; i < 2; ++i) {
    message type = nested(text(empty, 1, names[i]), 3, text(text(empty, 1, "cpu"), 2, cores[i]));
    type = nested(type, 3, text(text(empty, 1, "memory"), 2, "16Gi"));
    type = nested(type, 3, text(text(empty, 1, "pods"), 2, "20"));
    type = nested(type, 5, text(text(empty, 1, "kubernetes.io/arch"), 2, "amd64"));
    type = nested(type, 5, text(text(empty, 1, "kubernetes.io/os"), 2, "linux"));
    inventory = nested(nested(inventory, 1, type), 2, text(text(text(prices[i], 2, names[i]), 3, "r"), 4, "z"));
  }
  return nested(empty, 1, inventory);
}

static void check_simulation(void) {
  const message source = catalog_source();
  stowage_catalog* catalog;
  CHECK(stowage_catalog_new(source.data, source.size, &catalog, NULL) == STOWAGE_OK);
  const char pod[] =
      "{apiVersion: v1, kind: Pod, metadata: {name: huge}, spec: {containers: [{name: c, resources: {requests: {cpu: "
      "99}}}]}}";
  const message input = nested(empty, 1, nested(empty, 1, text(empty, 2, pod)));
  const message request = nested(input, 2, text(empty, 2, "duration: 7m"));
  stowage_bytes out;
  CHECK(stowage_simulate(catalog, request.data, request.size, NULL, &out) == STOWAGE_OK);
  CHECK(holds(out.data, out.size, "7m") && says(&out, "default/huge-1: TOO_LARGE"));
  const message bad = nested(input, 2, text(text(empty, 1, "day.yaml"), 2, "duration: soon"));
  CHECK(stowage_simulate(catalog, bad.data, bad.size, NULL, &out) == STOWAGE_INVALID_ARGUMENT &&
        says(&out, "day.yaml:1"));
  stowage_catalog_free(catalog);
}

/* A provider of callbacks, which pass each call on to a fake one. */
typedef struct {
  stowage_provider* fake;
  stowage_provider* wrapper;
  bool forgetful;
} cloud;

static void pass_on(const cloud* to, stowage_method method, const uint8_t* request, size_t size, stowage_call* call) {
  stowage_bytes out;
  const stowage_code code =
      stowage_provider_call(to->fake, method, request, size, stowage_call_time_left(call), NULL, &out);
  if (code != STOWAGE_OK) {
    stowage_call_answer(call, code, (const char*)out.data, NULL, 0);
  } else if (method != STOWAGE_LAUNCH) {
    stowage_call_answer(call, code, NULL, out.data, out.size);
  } else if (out.data[0] == 0x08) { /* the LaunchOutcome has a code */
    stowage_call_answer(call, out.data[1], "the launch has failed", NULL, 0);
  } else { /* it has only a result */
    size_t start = 1;
    while (out.data[start++] > 0x7F) continue;
    stowage_call_answer(call, code, NULL, out.data + start, out.size - start);
  }
  stowage_bytes_free(&out);
}

CALLBACK(on_list_offerings) { pass_on(user, STOWAGE_LIST_OFFERINGS, request, size, call); }
CALLBACK(on_launch) { pass_on(user, STOWAGE_LAUNCH, request, size, call); }
CALLBACK(on_terminate) { pass_on(user, STOWAGE_TERMINATE, request, size, call); }
CALLBACK(on_get_machine) { pass_on(user, STOWAGE_GET_MACHINE, request, size, call); }
CALLBACK(on_list_machines) {
  pass_on(user, STOWAGE_LIST_MACHINES, request, size, call);
  if (((const cloud*)user)->forgetful) stowage_call_answer(call, STOWAGE_OK, NULL, NULL, 0);
}
CALLBACK(on_poll_interruptions) { pass_on(user, STOWAGE_POLL_INTERRUPTIONS, request, size, call); }
CALLBACK(on_inspect) { pass_on(user, STOWAGE_INSPECT, request, size, call); }
CALLBACK(on_sweep) { pass_on(user, STOWAGE_SWEEP, request, size, call); }
CALLBACK(on_wait) { CHECK(user != NULL && request != NULL && size == 0 && call != NULL); }

static void open_cloud(cloud* made, const char* cluster) {
  const message source = nested(empty, 3, nested(nested(empty, 1, catalog_source()), 2, text(empty, 2, cluster)));
  CHECK(stowage_provider_new(source.data, source.size, NULL, &made->fake, NULL) == STOWAGE_OK);
  const stowage_callbacks callbacks = {.size = sizeof callbacks,
                                       .user = made,
                                       .list_offerings = on_list_offerings,
                                       .launch = on_launch,
                                       .terminate = on_terminate,
                                       .get_machine = on_get_machine,
                                       .list_machines = on_list_machines,
                                       .poll_interruptions = on_poll_interruptions,
                                       .inspect = on_inspect,
                                       .sweep = on_sweep};
  CHECK(stowage_provider_new(NULL, 0, &callbacks, &made->wrapper, NULL) == STOWAGE_OK);
}

static stowage_provider* provider_for(void* user, const char* cluster) {
  return ((const cloud*)user)[strcmp(cluster, "conformance") != 0].wrapper;
}

static void check_conformance(cloud* clouds) {
  const stowage_rig rig = {.size = sizeof rig, .user = clouds, .make_provider = provider_for, .wait = on_wait};
  const uint8_t two_waits[] = {0x10, 2};
  stowage_bytes out;
  CHECK(stowage_check_conformance(two_waits, sizeof two_waits, &rig, &out) == STOWAGE_OK);
  CHECK(out.size == 0 || says(&out, "no failure"));
  stowage_bytes_free(&out);
  clouds[0].forgetful = true;
  CHECK(stowage_check_conformance(two_waits, sizeof two_waits, &rig, &out) == STOWAGE_OK && says(&out, "gave up"));
}

typedef struct {
  stowage_controller* controller;
  atomic_bool told;
} host;

/* An API server that forbids everything. */
CALLBACK(on_http) {
  CHECK(user != NULL && holds(request, size, "http://127.0.0.1:1/apis/coordination.k8s.io/v1/namespaces/our/leases"));
  const uint8_t forbidden[] = {0x08, 0x93, 0x03};
  stowage_call_answer(call, STOWAGE_OK, NULL, forbidden, sizeof forbidden);
  const char* pieces[] = {"{\"kind\": \"Status\", \"message\": \"not ", "for you\"}"};
  for (int i = 0; i < 2 && stowage_call_write(call, pieces[i], strlen(pieces[i])) != 0; ++i) continue;
}

CALLBACK(on_log) {
  host* in = user;
  if (call == NULL || !holds(request, size, "not for you")) return;
  in->told = true;
  CHECK(stowage_controller_page(in->controller, "/healthz", NULL) == STOWAGE_OK);
  stowage_controller_stop(in->controller);
}

static void check_controller(const cloud* provider) {
  static host state;
  stowage_callbacks callbacks = {.size = sizeof callbacks, .user = &state, .log = on_log};
  const message options = text(text(empty, 1, "http://127.0.0.1:1"), 7, "our/lease");
  stowage_bytes out;
  CHECK(stowage_controller_new(options.data, options.size, provider->wrapper, &callbacks, &state.controller, &out) ==
        STOWAGE_INVALID_ARGUMENT);
  CHECK(state.controller == NULL && says(&out, "the C library has no HTTP client"));

  callbacks.http = on_http;
  CHECK(stowage_controller_new(options.data, options.size, provider->wrapper, &callbacks, &state.controller, NULL) ==
        STOWAGE_OK);
  CHECK(stowage_controller_adopt(state.controller, provider->fake, NULL) == STOWAGE_OK);
  CHECK(stowage_controller_page(state.controller, "/readyz", &out) == STOWAGE_UNAVAILABLE && says(&out, "starting"));
  CHECK(stowage_controller_page(state.controller, "/", NULL) == STOWAGE_NOT_FOUND);
  CHECK(stowage_controller_run(state.controller, NULL) == STOWAGE_OK && state.told);
  CHECK(stowage_controller_page(state.controller, "/metrics", NULL) == STOWAGE_OK);
  CHECK(stowage_controller_page(state.controller, "/readyz", NULL) == STOWAGE_UNAVAILABLE);
  CHECK(stowage_controller_run(state.controller, NULL) == STOWAGE_FAILED_PRECONDITION);
  stowage_controller_free(state.controller);
}

int main(void) {
  check_boot_data();
  check_simulation();
  static cloud clouds[2];
  open_cloud(&clouds[0], "conformance");
  open_cloud(&clouds[1], "conformance-other");
  check_conformance(clouds);
  check_controller(&clouds[1]);
  for (int i = 0; i < 2; ++i) {
    stowage_provider_free(clouds[i].wrapper);
    stowage_provider_free(clouds[i].fake);
  }
  return 0;
}
