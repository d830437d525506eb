/* Writes and reads the keys of a paged fp8 KV cache by slot. It runs on the GPU if there is one,
 * and otherwise on the CPU. A cache of values is a second one like it.
 *
 * A sequence's tokens lie in pages of 16 slots, which are scattered over the cache. Each slot has a
 * scale for each head. The scales have the cache's shape, and the same index places both. */
#include "arrays.h"

enum {
    PAGES = 8,
    PAGE_SLOTS = 16,
    SLOTS = PAGES * PAGE_SLOTS,
    HEADS = 4,
    HEAD_SIZE = 64,
    SEQUENCES = 2,
    TOKENS = 40, /* the length to which a batch's sequences are padded */
    BATCH = SEQUENCES * TOKENS
};

static const int32_t page_table[SEQUENCES][3] = {{5, 0, 6}, {2, 7}};
static const int lengths[SEQUENCES] = {40, 21};

typedef struct kv_cache {
    pv_buffer codes;  /* slots x heads x head size, as `e4m3fn` */
    pv_buffer scales; /* slots x heads x 1 */
} kv_cache;

// [paged]
static void write_slots(const kv_cache *cache, const pv_view *keys, const pv_view *slots) {
    const pv_options opt = {.scale = PV_ARRAY(&cache->scales.view), .dst_index = slots};
    check(pv_quantize_auto(&cache->codes.view, keys, PV_METHOD_ABSMAX, &opt, NULL));
}

static void read_slots(const pv_view *keys, const kv_cache *cache, const pv_view *slots) {
    const pv_options opt = {.scale = PV_ARRAY(&cache->scales.view), .src_index = slots};
    check(pv_promote(keys, &cache->codes.view, &opt, NULL));
}
// [paged]

/* A token that only pads the batch has the slot -1, so the calls skip it. */
static int32_t slot_of(int sequence, int token) {
    return token < lengths[sequence]
               ? page_table[sequence][token / PAGE_SLOTS] * PAGE_SLOTS + token % PAGE_SLOTS
               : -1;
}

/* Returns the head's largest magnitude. Sizes differ so much that no one scale could serve. */
static float make_head(float key[HEAD_SIZE]) {
    const double size = pow(10, 3 * noise());
    float amax = 0;
    for (int i = 0; i < HEAD_SIZE; i++) {
        key[i] = (float)(size * noise());
        amax = fmaxf(amax, fabsf(key[i]));
    }
    return amax;
}

/* `e4m3fn` has three bits of fraction, and its smallest step is 2^-9. */
static void check_head(const float *restored, const float *key, float scale) {
    for (int i = 0; i < HEAD_SIZE; i++) {
        expect_near(restored[i], key[i], fabsf(key[i]) / 16 + scale / 1024);
    }
}

int main(void) {
    static float keys[BATCH][HEADS][HEAD_SIZE], restored[TOKENS][HEADS][HEAD_SIZE];
    static float wanted_scales[SLOTS][HEADS], scales[SLOTS][HEADS];
    int32_t slots[BATCH];
    for (int token = 0; token < BATCH; token++) {
        slots[token] = slot_of(token / TOKENS, token % TOKENS);
        for (int head = 0; head < HEADS; head++) {
            const float amax = make_head(keys[token][head]);
            if (slots[token] >= 0) {
                wanted_scales[slots[token]][head] = amax / 448;
            }
        }
    }
    kv_cache cache = {new_array(PV_E4M3FN, 3, (int64_t[]){SLOTS, HEADS, HEAD_SIZE}),
                      new_array(PV_F32, 3, (int64_t[]){SLOTS, HEADS, 1})};
    pv_buffer new_keys = upload(keys, PV_F32, 3, (int64_t[]){BATCH, HEADS, HEAD_SIZE});
    pv_buffer slot_map = upload(slots, PV_I32, 1, (int64_t[]){BATCH});
    check(pv_fill(&cache.scales.view, 0, NULL));

    /* One call stores the whole batch. The slots that it does not name keep their scale of 0. */
    write_slots(&cache, &new_keys.view, &slot_map.view);
    download(&scales[0][0], &cache.scales.view);
    for (int i = 0; i < SLOTS * HEADS; i++) {
        expect(scales[i / HEADS][i % HEADS], wanted_scales[i / HEADS][i % HEADS]);
    }

    /* One call gathers a sequence from its pages, for attention. */
    for (int sequence = 0; sequence < SEQUENCES; sequence++) {
        const int first = sequence * TOKENS, length = lengths[sequence];
        pv_buffer gathered = new_array(PV_F32, 3, (int64_t[]){length, HEADS, HEAD_SIZE});
        pv_view own_slots;
        check(pv_view_slice(&own_slots, &slot_map.view, 0, first, first + length, 1));
        read_slots(&gathered.view, &cache, &own_slots);
        download(&restored[0][0][0], &gathered.view);
        for (int i = 0; i < length * HEADS; i++) {
            const int token = i / HEADS, head = i % HEADS;
            check_head(restored[token][head], keys[first + token][head],
                       scales[slots[first + token]][head]);
        }
        check(pv_free(&gathered));
    }
    printf("%d tokens went through %d slots of fp8 on the %s\n", lengths[0] + lengths[1], SLOTS,
           processor_name());
    check(pv_free(&cache.codes));
    check(pv_free(&cache.scales));
    check(pv_free(&new_keys));
    check(pv_free(&slot_map));
    return 0;
}
