"""An ordinary OpenCV program: five operations on a UMat. OpenCV opens the OpenCL library itself."""

import zlib

import cv2
import numpy as np

assert cv2.ocl.useOpenCL()
picture = cv2.UMat(np.random.default_rng(0).integers(0, 256, (96, 128, 3), dtype=np.uint8))
grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
results = [
    grey,
    cv2.GaussianBlur(grey, (5, 5), 0),
    cv2.resize(grey, (80, 60)),
    cv2.transpose(grey),
    cv2.equalizeHist(grey),
]
print([zlib.crc32(result.get()) for result in results])
