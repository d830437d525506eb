/* Requantizes a dynamic spectrum to 2 bits, by each channel's own mean and deviation. It runs on
 * the GPU if there is one, and otherwise on the CPU.
 *
 * A receiver's gain differs from channel to channel, and the noise is small beside the mean power.
 * One scale for the whole array would give nearly every sample of a channel the same code. */
#include "arrays.h"

enum {
    TIMES = 8192,
    CHANNELS = 48
};

/* The four levels that lose least of Gaussian noise, in deviations, and what they lose of it. */
static const float levels[] = {-1.510f, -0.4528f, 0.4528f, 1.510f};
static const double lost_variance = 0.1175;

static double mean_power(int channel) {
    return 800 + 300 * sin(channel / 5.0);
}

static double deviation_of(int channel) {
    return 1 + channel % 7;
}

/* Interference has been flagged as NaN in a few samples, which the statistics leave out. */
static void observe(float power[TIMES][CHANNELS]) {
    for (int time = 0; time < TIMES; time++) {
        for (int channel = 0; channel < CHANNELS; channel++) {
            const double sample = mean_power(channel) + deviation_of(channel) * noise();
            power[time][channel] = time % 1000 == channel ? NAN : (float)sample;
        }
    }
}

static void check_channel(float power[TIMES][CHANNELS], float restored[TIMES][CHANNELS],
                          int channel) {
    double squares = 0;
    int count = 0;
    for (int time = 0; time < TIMES; time++) {
        if (!isnan(power[time][channel])) {
            squares += pow(restored[time][channel] - power[time][channel], 2);
            count++;
        }
    }
    expect_near(squares / count / pow(deviation_of(channel), 2), lost_variance, 0.015);
}

int main(void) {
    static float power[TIMES][CHANNELS], restored[TIMES][CHANNELS];
    const int64_t extent[] = {TIMES, CHANNELS};
    observe(power);
    pv_buffer spectrum = upload(power, PV_F32, 2, extent);

    // [measure]
    /* An extent of 1 reduces that axis, so these hold one number for each channel. */
    pv_buffer mean = new_array(PV_F32, 2, (int64_t[]){1, CHANNELS});
    pv_buffer deviation = new_array(PV_F32, 2, (int64_t[]){1, CHANNELS});
    const pv_stats stats = {.mean = &mean.view, .std = &deviation.view};
    check(pv_measure(&stats, &spectrum.view, NULL, NULL));

    /* The statistics stay where they are, and nothing waits between the two calls. */
    pv_buffer codes = new_array(PV_U2, 2, extent);
    const pv_options opt = {.scale = PV_ARRAY(&deviation.view),
                            .offset = PV_ARRAY(&mean.view),
                            .levels = levels,
                            .level_count = 4};
    check(pv_quantize(&codes.view, &spectrum.view, &opt, NULL));
    // [measure]

    float means[CHANNELS];
    check(pv_promote(&spectrum.view, &codes.view, &opt, NULL));
    download(&restored[0][0], &spectrum.view);
    download(means, &mean.view);
    for (int channel = 0; channel < CHANNELS; channel++) {
        expect_near(means[channel], mean_power(channel), 5 * deviation_of(channel) / sqrt(TIMES));
        check_channel(power, restored, channel);
    }
    printf("%d channels went from %lld to %lld bytes on the %s\n", CHANNELS,
           (long long)spectrum.size_bytes, (long long)codes.size_bytes, processor_name());
    check(pv_free(&spectrum));
    check(pv_free(&mean));
    check(pv_free(&deviation));
    check(pv_free(&codes));
    return 0;
}
