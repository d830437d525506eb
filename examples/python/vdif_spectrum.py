"""Plot the spectrum of each thread of a VDIF file of real, single-channel samples.

python vdif_spectrum.py recording.vdif spectrum.png
"""

import sys
from typing import Any

# [spectrum]
import matplotlib.pyplot as plt
import numpy as np
import pitchview as pv


def plot_spectra(path: str, picture: str, length: int = 1000) -> dict[int, Any]:
    data = np.memmap(path, np.uint8, "r")
    words = pv.view(data, "u32", shape=4)
    frame_bytes, bits = 8 * (words[2] & 0xFFFFFF), (words[3] >> 26 & 31) + 1
    header_bytes = 16 if words[0] >> 30 & 1 else 32
    frames = pv.view(data, "u8", (-1, frame_bytes))
    threads = pv.unpack(pv.view(data, "u10", len(frames), pitch=frame_bytes, start=14))

    spectra = {}
    for thread in np.unique(threads).tolist():
        own = np.flatnonzero(threads == thread)[:1000]
        samples = pv.decode(frames[:, header_bytes:], f"vdif{bits}", src_index=own).ravel()
        pieces = samples[: samples.size // length * length].reshape(-1, length)
        spectra[thread] = np.mean(np.abs(np.fft.rfft(pieces)) ** 2, axis=0) / length
        plt.semilogy(np.fft.rfftfreq(length), spectra[thread], label=f"thread {thread}")
    plt.xlabel("cycles a sample")
    plt.legend()
    plt.savefig(picture)
    return spectra
    # [spectrum]


if __name__ == "__main__":
    plot_spectra(sys.argv[1], sys.argv[2])
