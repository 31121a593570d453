"""The values that the paper prints (Tošić and Frossard, 2011)."""

import numpy as np

from stereoviz.atoms.dictionary import Dictionary

RHOS = (0, 1, 3, 5)

# Table I's learned columns: five left rows of (α, β), then five right rows.
SCALES = {
    0: [
        [(8.61, 6.34), (22.19, 7.30), (3.40, 3.56), (25.88, 22.95), (14.52, 14.78)],
        [(2.94, 2.69), (12.18, 5.04), (25.93, 20.30), (6.60, 6.80), (15.87, 16.05)],
    ],
    1: [
        [(10.82, 8.68), (16.92, 13.72), (3.81, 5.05), (26.00, 19.73), (5.57, 11.25)],
        [(3.58, 4.73), (11.72, 8.43), (25.57, 18.94), (5.70, 10.56), (15.08, 14.52)],
    ],
    3: [
        [(6.86, 10.17), (14.84, 9.95), (2.82, 10.26), (25.19, 18.21), (12.73, 15.63)],
        [(2.72, 9.36), (14.79, 9.66), (24.75, 17.86), (6.72, 10.13), (13.08, 14.97)],
    ],
    5: [
        [(7.84, 10.92), (16.53, 12.36), (3.17, 11.39), (24.36, 17.04), (11.61, 13.92)],
        [(3.01, 10.77), (15.19, 11.00), (23.94, 16.55), (8.22, 11.72), (13.25, 14.85)],
    ],
}

# Tables II and III, by our axis of translation and method: (T, error in radians) without and with RANSAC.
# T is in the paper's axes, of which the first two are horizontal.
POSES = {
    "x": {
        "learned": [((0.9778, 0.1519, 0.1441), 0.2111), ((0.8144, 0.5436, 0.2032), 0.6191)],
        "initial": [((0.1910, 0.7284, 0.6580), 1.3786), ((0.7540, 0.6067, 0.2518), 0.7167)],
        "SIFT": [((0.3943, 0.7668, 0.5065), 1.1655), ((0.9708, 0.2393, 0.0139), 0.2421)],
    },
    "z": {
        "learned": [((0.0867, 0.9958, 0.0310), 0.0917), ((0.1143, 0.9799, 0.1636), 0.2009)],
        "initial": [((0.8302, 0.0484, 0.5554), 1.5224), ((0.7941, 0.4853, 0.3661), 1.0641)],
        "SIFT": [((0.1048, 0.9910, 0.0829), 0.1340), ((0.4059, 0.2053, 0.8906), 1.3640)],
    },
}

# Fig. 8: the left image's PSNR at 0.21 bpp, and the gain from learned scales at low rates ("almost 1 dB").
REFERENCE_PSNR = 30.61
CODING_GAIN_DB = 1.0


def dictionary(rho: int) -> Dictionary:
    return Dictionary(*np.array(SCALES[rho]))
