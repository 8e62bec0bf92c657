/* Just enough of protobuf's wire format for the example. A larger program would generate code from the .proto files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A message that is being written. Start with {0}, and free `data`. */
typedef struct {
  uint8_t* data;
  size_t size;
} message;

static inline void put_raw(message* to, const void* data, size_t size) {
  to->data = realloc(to->data, to->size + size + 1);
  if (to->data == NULL) abort();
  if (size > 0) memcpy(to->data + to->size, data, size);
  to->size += size;
}

static inline void put_varint(message* to, uint64_t value) {
  do {
    const uint8_t byte = (value & 0x7F) | (value > 0x7F ? 0x80 : 0);
    put_raw(to, &byte, 1);
  } while ((value >>= 7) != 0);
}

/* Adds a string, bytes or another message as the field `number`. */
static inline void put_field(message* to, unsigned number, const void* data, size_t size) {
  put_varint(to, number << 3 | 2);
  put_varint(to, size);
  put_raw(to, data, size);
}

/* What is left to read of a message from the library, or the contents of one of its fields. */
typedef struct {
  const uint8_t* data;
  size_t size;
} view;

static inline uint64_t take_varint(view* from) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const uint8_t byte = *from->data++;
    --from->size;
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
}

/* Moves past the next field `number` that is no integer, and gives its contents. False if there is none. */
static inline bool next_field(view* from, unsigned number, view* contents) {
  while (from->size > 0) {
    const uint64_t key = take_varint(from);
    if ((key & 7) == 0) {
      take_varint(from);
      continue;
    }
    const size_t size = (key & 7) == 2 ? take_varint(from) : (key & 7) == 1 ? 8 : 4;
    const view found = {from->data, size};
    *from = (view){from->data + size, from->size - size};
    if (key >> 3 != number) continue;
    *contents = found;
    return true;
  }
  return false;
}

static inline view field(view from, unsigned number) {
  view contents = {(const uint8_t*)"", 0};
  next_field(&from, number, &contents);
  return contents;
}

static inline int count_fields(view from, unsigned number) {
  int count = 0;
  for (view contents; next_field(&from, number, &contents);) ++count;
  return count;
}

static inline double double_field(view from, unsigned number) {
  const view bytes = field(from, number);
  uint64_t bits = 0;
  for (size_t i = 0; i < bytes.size; ++i) bits |= (uint64_t)bytes.data[i] << (8 * i);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
