/* The stages on unsigned integer lanes of one size: resizing and clamping. integers.h includes this
 * template once for each size, with LANE_BITS set. */

#define LANE JOIN(any_u, LANE_BITS)
#define VECTOR JOIN(vu, LANE_BITS)

/* Compilers turn these loops into their widening and narrowing instructions. */
SPECIALIZED void JOIN(resize_from_, LANE_BITS)(void *restrict out, const LANE *restrict in,
                                               int64_t count, int to_bits) {
    const int64_t padded = pvi_padded_count(count);
    for (int64_t i = 0; i < padded; i++) {
        if (to_bits == 8) {
            ((any_u8 *)out)[i] = (uint8_t)in[i];
        } else if (to_bits == 16) {
            ((any_u16 *)out)[i] = (uint16_t)in[i];
        } else if (to_bits == 32) {
            ((any_u32 *)out)[i] = (uint32_t)in[i];
        } else {
            ((any_u64 *)out)[i] = in[i];
        }
    }
}

static void JOIN(resize_, LANE_BITS)(void *out, const void *in, int64_t count,
                                     const pvi_stage *stage) {
    if (stage->lane_log2 == 0 && LANE_BITS != 8) {
        JOIN(resize_from_, LANE_BITS)(out, in, count, 8);
    } else if (stage->lane_log2 == 1 && LANE_BITS != 16) {
        JOIN(resize_from_, LANE_BITS)(out, in, count, 16);
    } else if (stage->lane_log2 == 2 && LANE_BITS != 32) {
        JOIN(resize_from_, LANE_BITS)(out, in, count, 32);
    } else if (LANE_BITS != 64) {
        JOIN(resize_from_, LANE_BITS)(out, in, count, 64);
    }
}

static void JOIN(count_outside_, LANE_BITS)(const LANE *in, int64_t count, const pvi_stage *stage) {
    const LANE flip = (LANE)stage->clamp.flip[0];
    const LANE low = (LANE)stage->clamp.low;
    const LANE room = (LANE)(stage->clamp.high - stage->clamp.low);
    uint32_t outside = 0;
    for (int64_t i = 0; i < count; i++) {
        outside += (LANE)((in[i] ^ flip) - low) > room;
    }
    *stage->clipped += outside;
}

static void JOIN(clamp_, LANE_BITS)(void *out, const void *in, int64_t count,
                                    const pvi_stage *stage) {
    if (stage->clipped) {
        JOIN(count_outside_, LANE_BITS)(in, count, stage);
    }
    const VECTOR flip = (VECTOR)alternating(stage->clamp.flip, LANE_BITS);
    const VECTOR add = (VECTOR)alternating(stage->clamp.add, LANE_BITS);
    const VECTOR low = (VECTOR){0} + (LANE)stage->clamp.low;
    const VECTOR high = (VECTOR){0} + (LANE)stage->clamp.high;
    const bool streams = stage->streams;
    pvi_prefetch_cursor ahead = stage->ahead;
    for (int64_t i = 0; i < count * (LANE_BITS / 8); i += PVI_LINE_BYTES) {
        vu8 result[LINE_VECTORS];
        prefetch_lines(&ahead, 1);
        for (int64_t j = 0; j < LINE_VECTORS; j++) {
            const VECTOR value = (VECTOR)load((const uint8_t *)in + i + j * BYTES) ^ flip;
            result[j] = (vu8)(JOIN(clamp_u, LANE_BITS)(value, low, high) + add);
        }
        store_results((uint8_t *)out + i, result, LINE_VECTORS, streams);
    }
}

#undef VECTOR
#undef LANE
#undef LANE_BITS
