/* Fuses the stages that end a chain, for the pairs where a separate stage was measured to cost
 * time. */
#include "cpu/schedule/chain.h"

/* Where the stage between a scaling and the encoder only adds a zero point, the encoder does that.
 */
static void fuse_zero_point(pvi_chain *chain, const pvi_plan *plan) {
    const pvi_float_kernels *kernels = &chain->kernels->floats[0];
    pvi_stage *encoder = pvi_chain_last_if(chain, chain->kernels->encode);
    if (!encoder || chain->count < 3 || !pvi_takes_zero_point(encoder->floats.kind)) {
        return;
    }
    pvi_stage *rounder = encoder - 1;
    const pvi_stage *scaler = encoder - 2;
    if (rounder->run == kernels->round && rounder->floats.rounding == PV_ROUND_EVEN &&
        !rounder->counts && scaler->run == kernels->arithmetic && scaler->floats.only_scales) {
        encoder->floats.has_zero_point = true;
        encoder->floats.zero_point_is_small = pvi_whole_zero_point_bound(plan) < 256;
        encoder->floats.add = rounder->floats.add;
        *rounder = *encoder;
        chain->count--;
    }
}

/* Where the stage before the encoder only scales, the encoder does that instead. */
static void fuse_scaling(pvi_chain *chain) {
    pvi_stage *encoder = pvi_chain_last_if(chain, chain->kernels->encode);
    if (!encoder || chain->count < 2 || encoder[-1].run != chain->kernels->floats[0].arithmetic) {
        return;
    }
    const pvi_float_args *scaling = &encoder[-1].floats;
    if (scaling->only_scales) {
        encoder->floats.scale = scaling->scale;
        encoder->floats.divide = scaling->divide;
        encoder->floats.scales = encoder->floats.only_scales = true;
        encoder[-1] = *encoder;
        chain->count--;
    }
}

/* Joins a decoder and an encoder, where one only converts f16 or bf16 and the other can do that. */
static void fuse_halves(pvi_chain *chain) {
    pvi_stage *encoder = pvi_chain_last_if(chain, chain->kernels->encode);
    if (!encoder || chain->count < 2 || encoder[-1].run != chain->kernels->decode) {
        return;
    }
    pvi_stage *decoder = encoder - 1;
    if (pvi_is_half(encoder->floats.kind) && !encoder->floats.scales &&
        pvi_gives_halves(decoder->floats.kind)) {
        decoder->floats.float_kind = encoder->floats.kind;
        decoder->lane_log2 = encoder->lane_log2;
        chain->count--;
    } else if (pvi_is_half(decoder->floats.kind) && pvi_encodes_halves(encoder->floats.kind) &&
               (!decoder->floats.scales ||
                (decoder->floats.only_scales && !encoder->floats.scales))) {
        if (decoder->floats.scales) {
            encoder->floats.scale = decoder->floats.scale;
        }
        encoder->floats.float_kind = decoder->floats.kind;
        *decoder = *encoder;
        chain->count--;
    }
}

void pvi_chain_fuse(pvi_chain *chain, const pvi_plan *plan) {
    fuse_zero_point(chain, plan);
    fuse_scaling(chain);
    fuse_halves(chain);
}
