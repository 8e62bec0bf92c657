/* Plans a file of manifests on the built-in estimate of AWS: example_c examples/manifests/shop.yaml */
#include <stdio.h>
#include <stowage/c.h>

#include "wire.h"

/* Field numbers, from the .proto files. */
enum {
  CATALOG_SOURCE_BUILT_IN = 2,
  SOLVE_REQUEST_INPUT = 1,
  INPUT_MANIFESTS = 1,
  MANIFEST_NAME = 1,
  MANIFEST_TEXT = 2
};
enum { PLAN_NODES = 3, PLAN_UNSCHEDULABLE = 5, PLAN_PRICE = 7, NODE_INSTANCE_TYPE = 4, NODE_PODS = 10 };

static bool read_file(const char* path, message* text) {
  FILE* file = fopen(path, "rb");
  if (file == NULL) return false;
  char block[4096];
  for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) put_raw(text, block, size);
  const bool whole = ferror(file) == 0;
  fclose(file);
  return whole;
}

static message solve_request(const char* name, message text) {
  message manifest = {0}, input = {0}, request = {0};
  put_field(&manifest, MANIFEST_NAME, name, strlen(name));
  put_field(&manifest, MANIFEST_TEXT, text.data, text.size);
  put_field(&input, INPUT_MANIFESTS, manifest.data, manifest.size);
  put_field(&request, SOLVE_REQUEST_INPUT, input.data, input.size);
  free(manifest.data);
  free(input.data);
  return request;
}

static void print_plan(view plan) {
  view rest = plan;
  for (view node; next_field(&rest, PLAN_NODES, &node);) {
    const view type = field(node, NODE_INSTANCE_TYPE);
    printf("%.*s: %d pods\n", (int)type.size, (const char*)type.data, count_fields(node, NODE_PODS));
  }
  printf("$%.4f an hour, %d left out\n", double_field(plan, PLAN_PRICE), count_fields(plan, PLAN_UNSCHEDULABLE));
}

int main(int argc, char** argv) {
  message text = {0};
  if (argc != 2 || !read_file(argv[1], &text)) {
    fputs("give the path of one readable file of manifests\n", stderr);
    free(text.data);
    return 2;
  }
  message source = {0}, request = solve_request(argv[1], text);
  put_field(&source, CATALOG_SOURCE_BUILT_IN, "aws", 3);

  /* After a success that has no reply, `out` holds nothing to free. */
  stowage_catalog* catalog;
  stowage_bytes out;
  stowage_code code = stowage_catalog_new(source.data, source.size, &catalog, &out);
  if (code == STOWAGE_OK) code = stowage_solve(catalog, request.data, request.size, NULL, &out);
  if (code == STOWAGE_OK) {
    print_plan((view){out.data, out.size});
  } else {
    fprintf(stderr, "error %d: %s\n", code, out.data != NULL ? (const char*)out.data : "out of memory");
  }

  stowage_bytes_free(&out);
  stowage_catalog_free(catalog);
  free(request.data);
  free(source.data);
  free(text.data);
  return code == STOWAGE_OK ? 0 : 1;
}
