// A hash table that any thread may use. Entries are replaced when a driver reuses a handle, never removed.

#include "shim.h"

#include <pthread.h>

enum { BUCKETS = 1 << 14 };

struct Entry {
    uint64_t key;
    void *value;
    struct Entry *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct Entry **slot_of(Table *table, uint64_t key) {
    size_t size = BUCKETS * sizeof *table->buckets;
    if (!table->buckets) table->buckets = memset(grown(NULL, size), 0, size);
    struct Entry **slot = &table->buckets[hash_bytes(0, &key, sizeof key) % BUCKETS];
    while (*slot && (*slot)->key != key) slot = &(*slot)->next;
    return slot;
}

void *table_get(Table *table, uint64_t key) {
    pthread_mutex_lock(&lock);
    struct Entry *entry = *slot_of(table, key);
    void *value = entry ? entry->value : NULL;
    pthread_mutex_unlock(&lock);
    return value;
}

void *table_put(Table *table, uint64_t key, void *value) {
    pthread_mutex_lock(&lock);
    struct Entry **slot = slot_of(table, key);
    if (!*slot) {
        *slot = grown(NULL, sizeof **slot);
        **slot = (struct Entry){.key = key};
    }
    void *replaced = (*slot)->value;
    (*slot)->value = value;
    pthread_mutex_unlock(&lock);
    return replaced;
}
