/* Written against release 0.1, and never to be edited. It calls every function of the C ABI. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stowage/c.h>
#include <string.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "line %d: not so: %s\n", __LINE__, #condition), _Exit(1)))

/* What a program that was compiled against the old header has built in. */
_Static_assert(STOWAGE_OK == 0 && STOWAGE_CANCELLED == 1 && STOWAGE_UNKNOWN == 2 && STOWAGE_INVALID_ARGUMENT == 3 &&
                   STOWAGE_DEADLINE_EXCEEDED == 4 && STOWAGE_NOT_FOUND == 5 && STOWAGE_PERMISSION_DENIED == 7 &&
                   STOWAGE_RESOURCE_EXHAUSTED == 8 && STOWAGE_FAILED_PRECONDITION == 9 && STOWAGE_INTERNAL == 13 &&
                   STOWAGE_UNAVAILABLE == 14 && sizeof(stowage_code) == 4,
               "codes");
_Static_assert(sizeof(stowage_bytes) == 2 * sizeof(void*) && offsetof(stowage_bytes, data) == 0, "stowage_bytes");
#define AT(member, place) (offsetof(stowage_callbacks, member) == (place) * sizeof(void*))
_Static_assert(AT(size, 0) && AT(user, 1) && AT(read, 2) && AT(apply, 3) && AT(list_offerings, 4) && AT(launch, 5) &&
                   AT(terminate, 6) && AT(get_machine, 7) && AT(list_machines, 8) && AT(poll_interruptions, 9),
               "stowage_callbacks");

/* Protobuf messages, small enough to pass by value. */
typedef struct {
  uint8_t data[4096];
  size_t size;
} message;

static message raw(const void* data, size_t size) {
  message made = {.size = size};
  CHECK(size <= sizeof made.data);
  if (size > 0) memcpy(made.data, data, size);
  return made;
}

static message join(const message* parts, size_t count) {
  message all = {.size = 0};
  for (size_t i = 0; i < count; ++i) {
    CHECK(all.size + parts[i].size <= sizeof all.data);
    memcpy(all.data + all.size, parts[i].data, parts[i].size);
    all.size += parts[i].size;
  }
  return all;
}
#define JOIN(...) join((message[]){__VA_ARGS__}, sizeof((message[]){__VA_ARGS__}) / sizeof(message))

static message varint(uint64_t value) {
  message made = {.size = 0};
  for (; value > 0x7F; value >>= 7) made.data[made.size++] = (uint8_t)(value | 0x80);
  made.data[made.size++] = (uint8_t)value;
  return made;
}

static message pair(message first, message second) { return join((message[]){first, second}, 2); }
static message integer(unsigned number, uint64_t value) { return pair(varint(number << 3), varint(value)); }
static message nested(unsigned number, message inner) {
  return pair(pair(varint(number << 3 | 2), varint(inner.size)), inner);
}
static message text(unsigned number, const char* value) { return nested(number, raw(value, strlen(value))); }
static message entry(unsigned number, const char* key, const char* value) {
  return nested(number, pair(text(1, key), text(2, value)));
}

static uint64_t take_varint(const uint8_t** at) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    value |= (uint64_t)(**at & 0x7F) << shift;
    if (*(*at)++ < 0x80) return value;
  }
}

/* Counts the strings or messages in the field `number`, and copies the one at `index` to `found`, if that is given. */
static int find(const message* in, unsigned number, int index, message* found) {
  int count = 0;
  for (const uint8_t* at = in->data; at < in->data + in->size;) {
    const uint64_t key = take_varint(&at);
    const uint64_t value = (key & 7) == 0 || (key & 7) == 2 ? take_varint(&at) : 0;
    if (key == (number << 3 | 2) && count++ == index && found != NULL) *found = raw(at, value);
    at += (key & 7) == 2 ? value : (key & 7) == 1 ? 8 : (key & 7) == 5 ? 4 : 0;
  }
  return count;
}
static int count(message in, unsigned number) { return find(&in, number, 0, NULL); }
static message item(message in, unsigned number, int index) {
  message found;
  CHECK(find(&in, number, index, &found) > index);
  return found;
}
static message get(message in, unsigned number) { return item(in, number, 0); }
static bool same(message a, message b) { return a.size == b.size && memcmp(a.data, b.data, a.size) == 0; }
static bool is(message a, const char* b) { return same(a, raw(b, strlen(b))); }

static message inventory(void) {
  const message type = JOIN(text(1, "box"), entry(3, "cpu", "4"), entry(3, "memory", "16Gi"), entry(3, "pods", "20"),
                            entry(5, "kubernetes.io/arch", "amd64"), entry(5, "kubernetes.io/os", "linux"));
  const message offering = JOIN(text(1, "box-1"), text(2, "box"), text(3, "r"), text(4, "z"), integer(6, 100000000));
  return pair(nested(1, type), nested(2, offering));
}

static message input(const char* yaml) { return nested(1, pair(text(1, "test.yaml"), text(2, yaml))); }

static const char pod[] =
    "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, resources: {requests: {cpu: "
    "3}}}]}}";
static const char empty_node[] =
    "{apiVersion: v1, kind: Node, status: {capacity: {cpu: 4, memory: 16Gi, pods: 20}}, metadata: {name: idle, labels: "
    "{karpenter.sh/nodepool: default, node.kubernetes.io/instance-type: box, topology.kubernetes.io/region: r, "
    "topology.kubernetes.io/zone: z, karpenter.sh/capacity-type: on-demand}}}";

typedef stowage_code function(const stowage_catalog*, const void*, size_t, const stowage_cancellation*, stowage_bytes*);

static message ask(function* call, const stowage_catalog* catalog, message request) {
  stowage_bytes out;
  const stowage_code code = call(catalog, request.data, request.size, NULL, &out);
  if (code != STOWAGE_OK) fprintf(stderr, "%s\n", (const char*)out.data);
  CHECK(code == STOWAGE_OK && out.data[out.size] == 0);
  const message reply = raw(out.data, out.size);
  stowage_bytes_free(&out);
  CHECK(out.data == NULL && out.size == 0);
  return reply;
}

static void check_solving(const stowage_catalog* catalog) {
  const message request = pair(nested(1, input(pod)), nested(2, pair(integer(1, 1), text(4, "1h"))));
  const message plan = ask(stowage_solve, catalog, request);
  CHECK(count(plan, 3) == 1 && is(get(get(plan, 3), 4), "box") && is(get(get(plan, 3), 10), "default/web"));
  CHECK(count(ask(stowage_verify, catalog, pair(nested(1, input(pod)), nested(2, plan))), 1) == 0);
  CHECK(count(ask(stowage_verify, catalog, pair(nested(1, input(pod)), text(2, ""))), 1) > 0);

  const message problem = get(ask(stowage_read, catalog, input(pod)), 1);
  CHECK(count(ask(stowage_solve, NULL, nested(1, nested(2, problem))), 3) == 1);

  stowage_cancellation* cancellation = stowage_cancellation_new();
  CHECK(stowage_solve(catalog, request.data, request.size, cancellation, NULL) == STOWAGE_OK);
  stowage_cancellation_cancel(cancellation);
  CHECK(stowage_solve(catalog, request.data, request.size, cancellation, NULL) == STOWAGE_CANCELLED);
  stowage_cancellation_free(cancellation);

  stowage_bytes out;
  CHECK(stowage_solve(catalog, "\xFF", 1, NULL, &out) == STOWAGE_INVALID_ARGUMENT);
  CHECK(out.size > 0 && strlen((const char*)out.data) == out.size);
  stowage_bytes_free(&out);
}

static void check_consolidation(const stowage_catalog* catalog) {
  const message cluster = nested(1, input(empty_node));
  const message result = ask(stowage_consolidate, catalog, cluster);
  CHECK(is(get(get(result, 1), 6), "idle") && count(result, 2) == 1);
  CHECK(count(ask(stowage_verify, catalog, pair(cluster, nested(3, get(result, 2)))), 1) == 0);
}

enum { LAUNCHED = 1, TERMINATED = 2, LOOKED_UP = 4, POLLED = 8, EVERYTHING = 15, MOST_CLAIMS = 8 };

typedef struct {
  stowage_provisioner* provisioner;
  message claims[MOST_CLAIMS];
  int claim_count;
  atomic_int seen;
} world;

static void see(world* in, int what) {
  if ((atomic_fetch_or(&in->seen, what) | what) == EVERYTHING) stowage_provisioner_stop(in->provisioner);
}

static void answer(stowage_call* call, message reply) {
  stowage_call_answer(call, STOWAGE_OK, NULL, reply.data, reply.size);
}

#define CALLBACK(name) static void name(void* user, const uint8_t* request, size_t size, stowage_call* call)

CALLBACK(on_read) {
  const world* in = user;
  CHECK(request != NULL && size == 0);
  message snapshot = nested(1, input(pod));
  for (int i = 0; i < in->claim_count; ++i) snapshot = pair(snapshot, nested(2, in->claims[i]));
  answer(call, snapshot);
}

CALLBACK(on_apply) {
  world* in = user;
  CHECK(call != NULL);
  const message actions = raw(request, size);
  for (int i = 0; i < count(actions, 2); ++i) {
    const message claim = item(actions, 2, i);
    int at = 0;
    while (at < in->claim_count && !same(get(in->claims[at], 1), get(claim, 1))) ++at;
    CHECK(at < MOST_CLAIMS);
    in->claims[at] = claim;
    if (at == in->claim_count) ++in->claim_count;
    stowage_provisioner_wake(in->provisioner);
  }
  for (int i = 0; i < count(actions, 6); ++i) {
    if (is(get(item(actions, 6, i), 1), "LAUNCHED")) see(in, LAUNCHED);
  }
}

CALLBACK(on_list_offerings) {
  CHECK(user != NULL && count(raw(request, size), 1) == 0);
  CHECK(stowage_call_time_left(call) <= 3600 * 1000);
  answer(call, inventory());
}

CALLBACK(on_launch) {
  const message launch = raw(request, size);
  CHECK(user != NULL && is(get(get(launch, 4), 1), "box-1"));
  answer(call, nested(1, JOIN(text(1, "new"), nested(2, get(launch, 2)), nested(4, get(launch, 1)), text(5, "box-1"))));
}

CALLBACK(on_terminate) {
  if (is(get(raw(request, size), 1), "stray")) see(user, TERMINATED);
  stowage_call_answer(call, STOWAGE_NOT_FOUND, "gone", NULL, 0);
}

CALLBACK(on_get_machine) {
  if (is(get(raw(request, size), 1), "lost")) see(user, LOOKED_UP);
  stowage_call_answer(call, STOWAGE_NOT_FOUND, "gone", NULL, 0);
}

CALLBACK(on_list_machines) {
  CHECK(user != NULL && request != NULL && size == 0);
  answer(call, nested(1, JOIN(text(1, "stray"), text(2, "stray"), integer(10, 1), text(11, "2020-01-01T00:00:00Z"))));
}

CALLBACK(on_poll_interruptions) {
  CHECK(request != NULL && size == 0);
  see(user, POLLED);
  stowage_call_answer(call, STOWAGE_OK, NULL, NULL, 0);
}

/* One pod waits, one machine has no claim, and one claim has lost its machine. */
static void check_provisioner(void) {
  static world state = {.claim_count = 1};
  state.claims[0] = JOIN(text(1, "old"), text(5, "default"), integer(6, 2), text(17, "lost"), text(18, "old"));
  const stowage_callbacks callbacks = {
      .size = offsetof(stowage_callbacks, poll_interruptions) + sizeof(stowage_callback),
      .user = &state,
      .read = on_read,
      .apply = on_apply,
      .list_offerings = on_list_offerings,
      .launch = on_launch,
      .terminate = on_terminate,
      .get_machine = on_get_machine,
      .list_machines = on_list_machines,
      .poll_interruptions = on_poll_interruptions,
  };
  const message options = pair(nested(1, text(4, "1ms")), text(3, "1h"));
  CHECK(stowage_provisioner_new(options.data, options.size, &callbacks, &state.provisioner, NULL) == STOWAGE_OK);
  CHECK(stowage_provisioner_run(state.provisioner, NULL) == STOWAGE_OK && state.seen == EVERYTHING);
  CHECK(stowage_provisioner_run(state.provisioner, NULL) == STOWAGE_FAILED_PRECONDITION);
  stowage_provisioner_free(state.provisioner);
  state.provisioner = NULL;
}

int main(void) {
  CHECK(strchr(stowage_version(), '.') != NULL);
  const message source = nested(1, inventory());
  stowage_catalog* catalog;
  stowage_bytes out;
  CHECK(stowage_catalog_new(source.data, source.size, &catalog, &out) == STOWAGE_OK && out.data == NULL);
  CHECK(stowage_catalog_inventory(catalog, &out) == STOWAGE_OK);
  CHECK(is(get(get(raw(out.data, out.size), 2), 1), "box-1"));
  stowage_bytes_free(&out);
  check_solving(catalog);
  check_consolidation(catalog);
  stowage_catalog_free(catalog);
  check_provisioner();
  return 0;
}
