"""Find the page in an image, straighten it, and read its QR code."""

from typing import NamedTuple

import cv2
import numpy as np
import zxingcpp

from quizzes.paper_exams.page_geometry import (
    FRAME_HEIGHT,
    FRAME_WIDTH,
    IMAGE_MARGIN,
    MARKER_ORIGINS,
    MARKER_SIZE,
    QR_SIZE,
    QR_X,
    PageId,
    parse_qr_text,
)

PIXELS_PER_MM = 6
MARKER_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
MIN_MARKER_COUNT = 3  # a staple or a fold can hide one
MIN_SOURCE_PIXELS_PER_MM = 3.5
JPEG_QUALITY = 60
BACKGROUND_SCALE = 3  # the paper's brightness is estimated at two pixels per millimetre

cv2.setNumThreads(1)  # workers scale by process

_MARKER_OUTLINE = MARKER_SIZE * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class AlignedPage(NamedTuple):
    image: np.ndarray  # straightened if `is_aligned`, and otherwise as it was uploaded
    is_aligned: bool
    page_id: PageId | None


def to_pixels(millimetres: np.ndarray) -> np.ndarray:
    """Convert frame coordinates to those of a straightened page, whose pixel centres are integers."""
    return (millimetres + IMAGE_MARGIN) * PIXELS_PER_MM - 0.5


def align_page(image: np.ndarray) -> AlignedPage:
    homography = _find_homography(image)
    if homography is None:
        return AlignedPage(image, False, _read_page_id(image))
    size = [round((length + 2 * IMAGE_MARGIN) * PIXELS_PER_MM) for length in (FRAME_WIDTH, FRAME_HEIGHT)]
    page = _remove_shadows(cv2.warpPerspective(image, homography, size, borderMode=cv2.BORDER_REPLICATE))
    left, right, bottom = to_pixels(np.array([QR_X - 4, QR_X + QR_SIZE + 4, QR_SIZE + 4])).astype(int)
    code = page[:bottom, left:right]
    # Only this area is searched: a code elsewhere in the image may belong to a neighbouring page.
    return AlignedPage(page, True, _read_page_id(code) or _read_page_id(_sharpen_image(code)))


def is_blank_page(image: np.ndarray) -> bool:
    """Return whether `image` is evenly light, as the back of a sheet printed on one side is."""
    height, width = image.shape
    interior = cv2.blur(image[height // 20 : -height // 20, width // 20 : -width // 20], (3, 3))
    return interior.size > 0 and int(interior.min()) > max(170, int(interior.max()) - 40)


def encode_jpeg(image: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()


def _build_detector(window_sizes: range) -> cv2.aruco.ArucoDetector:
    parameters = cv2.aruco.DetectorParameters()
    parameters.adaptiveThreshWinSizeMin, parameters.adaptiveThreshWinSizeMax = (
        window_sizes[0],
        window_sizes[-1],
    )
    parameters.adaptiveThreshWinSizeStep = window_sizes.step
    parameters.minMarkerPerimeterRate, parameters.maxMarkerPerimeterRate = 0.05, 0.3
    parameters.minDistanceToBorder = 1
    return cv2.aruco.ArucoDetector(MARKER_DICTIONARY, parameters)


# (reduction factor, detector): the quick attempt finds all markers on most pages.
_DETECTORS = ((2, _build_detector(range(15, 16))), (1, _build_detector(range(15, 60, 20))))


def _find_homography(image: np.ndarray) -> np.ndarray | None:
    """Return the transform from `image` to a straightened page, or None unless it shows exactly one page."""
    markers: dict[int, np.ndarray] = {}
    for factor, detector in _DETECTORS:
        if min(image.shape) < 100 or len(markers) == len(MARKER_ORIGINS):
            break
        height, width = (length // factor for length in image.shape)
        reduced = cv2.resize(
            image[: height * factor, : width * factor], (width, height), interpolation=cv2.INTER_AREA
        )
        outlines, ids, _ = detector.detectMarkers(reduced)
        detected = [
            (int(marker_id), (outline.reshape(4, 2) + 0.5) * factor - 0.5)
            for marker_id, outline in zip(() if ids is None else ids.ravel(), outlines, strict=True)
            if marker_id < len(MARKER_ORIGINS)
        ]
        if len(dict(detected)) < len(detected):
            return None
        markers |= detected
    if len(markers) < MIN_MARKER_COUNT:
        return None
    source = np.concatenate(list(markers.values())).astype(np.float32)
    marker_pixels = min(cv2.arcLength(outline.astype(np.float32), True) for outline in markers.values()) / 4
    if marker_pixels < MIN_SOURCE_PIXELS_PER_MM * MARKER_SIZE:
        return None
    criteria = cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_MAX_ITER, 20, 0.05
    corners = cv2.cornerSubPix(image, source, (round(marker_pixels / 10),) * 2, (-1, -1), criteria)
    target = to_pixels(np.concatenate([MARKER_ORIGINS[marker_id] + _MARKER_OUTLINE for marker_id in markers]))
    homography = cv2.findHomography(corners, target)[0]
    if homography is None:
        return None
    # Markers of two overlapping pages do not fit one plane.
    residuals = cv2.perspectiveTransform(corners.reshape(1, -1, 2), homography)[0] - target
    return homography if np.abs(residuals).max() < 1.5 * PIXELS_PER_MM else None


def _remove_shadows(page: np.ndarray) -> np.ndarray:
    """Divide `page` by the paper's local brightness: what is left when marks under 11 mm wide are closed."""
    reduced = cv2.resize(
        page, None, fx=1 / BACKGROUND_SCALE, fy=1 / BACKGROUND_SCALE, interpolation=cv2.INTER_AREA
    )
    background = cv2.morphologyEx(reduced, cv2.MORPH_CLOSE, np.ones((21, 21), np.uint8))
    return cv2.divide(page, cv2.resize(background, page.shape[::-1]), scale=255)


def _sharpen_image(image: np.ndarray) -> np.ndarray:
    enlarged = cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(enlarged, 2.5, cv2.GaussianBlur(enlarged, (0, 0), 4), -1.5, 0)


def _read_page_id(image: np.ndarray) -> PageId | None:
    """Return the id in the QR code of `image`, or None unless there is exactly one."""
    codes = zxingcpp.read_barcodes(
        image, formats=zxingcpp.BarcodeFormats(zxingcpp.BarcodeFormat.QRCode), try_invert=False
    )
    page_ids = {page_id for code in codes if (page_id := parse_qr_text(code.text))}
    return page_ids.pop() if len(page_ids) == 1 else None
