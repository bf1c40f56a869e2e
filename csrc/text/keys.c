#include "keys.h"

int32_t fs_add_key(fs_keys *keys, uint64_t key) {
    for (fs_key_group *group = fs_home_of_key(keys, key);;) {
        for (int i = 0; i < FS_GROUP_SLOTS; i++) {
            uint64_t slot = fs_slot_in(group, i);
            if (!slot) {
                if (keys->n_keys >= keys->capacity) return -1;
                slot = key << FS_KEY_ID_BITS | (uint64_t)++keys->n_keys;
                group->high[i] = (uint32_t)(slot >> 32), group->low[i] = (uint32_t)slot;
                return keys->n_keys - 1;
            }
            if (slot >> FS_KEY_ID_BITS == key) return (int32_t)(slot & FS_MAX_KEYS) - 1;
        }
        if (++group == keys->groups + keys->n_groups) group = keys->groups;
    }
}
