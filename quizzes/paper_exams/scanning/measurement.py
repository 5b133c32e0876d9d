"""Locate each block on a straightened answer sheet, and measure the ink in and around its bubbles."""

from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from quizzes.paper_exams.page_geometry import (
    COLUMN_PITCH,
    DIGIT_RADIUS,
    GRID_PADDING,
    OPTION_RADIUS,
    WRITING_HEIGHT,
    SheetBlock,
    list_bubble_centres,
)
from quizzes.paper_exams.scanning.alignment import PIXELS_PER_MM, to_pixels

BORDER = 4  # pixels of a template outside the block's frame
SEARCH_RADIUS = 4 * PIXELS_PER_MM  # how far bent paper can move a block
EDGE_RADIUS = 5  # pixels from its matched position within which an edge is looked for
MAX_MATCHED_DARKNESS = 110  # of 255, so that filled bubbles do not outweigh the print


class BlockMeasurement(NamedTuple):
    """Darkness values, from 0 for paper to 1 for black. Bubbles are in the order of `list_bubble_centres`."""

    fills: np.ndarray  # the mean inside each bubble
    outlines: np.ndarray  # the mean along each bubble's printed circle
    surroundings: np.ndarray  # the mean in a ring outside each bubble
    totals: (
        np.ndarray
    )  # the mean over each bubble, its outline and its surroundings; blur leaves it unchanged
    writing: np.ndarray  # the inked area in mm² of each writing cell, or of a written block


class _BlockTemplate(NamedTuple):
    image: np.ndarray
    rings: list[np.ndarray]  # flat pixel indices of shape (bubbles, pixels), for each mean of a measurement
    cells: list[tuple[slice, slice]]


def measure_block(page: np.ndarray, block: SheetBlock) -> BlockMeasurement | None:
    """Measure `block` on the straightened `page`. Return None if its frame is not where it must be."""
    template = _build_template(block.kind, block.size, block.width, block.height)
    patch = _extract_patch(page, block, template.image)
    if not _has_frame(patch):
        return None
    fills, outlines, surroundings, totals = (patch.ravel()[ring].mean(axis=1) for ring in template.rings)
    smooth = cv2.blur(patch, (2, 2))
    return BlockMeasurement(
        fills,
        outlines,
        surroundings,
        totals,
        np.array([_measure_inked_area(smooth[cell]) for cell in template.cells]),
    )


def _measure_inked_area(cell: np.ndarray) -> float:
    paper = np.quantile(cell[::2, ::2], 0.3)
    return np.count_nonzero(cell > paper + 0.1) / PIXELS_PER_MM**2


def _extract_patch(page: np.ndarray, block: SheetBlock, template: np.ndarray) -> np.ndarray:
    """Return the darkness of the area of `page` near `block` that best matches `template`."""
    height, width = template.shape
    size = width + 2 * SEARCH_RADIUS, height + 2 * SEARCH_RADIUS
    centre = to_pixels(np.array([block.x, block.y])) - BORDER + ((width - 1) / 2, (height - 1) / 2)
    area = 255 - cv2.getRectSubPix(page, size, centre.tolist())
    clipped = np.minimum(area, MAX_MATCHED_DARKNESS)
    scores = cv2.matchTemplate(cv2.pyrDown(clipped), cv2.pyrDown(template), cv2.TM_CCOEFF)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    transform = _fit_frame(
        area, 2 * int(column) + BORDER, 2 * int(row) + BORDER, width - 2 * BORDER - 1, height - 2 * BORDER - 1
    )
    patch = cv2.warpAffine(area, transform, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    return patch.astype(np.float32) / 255


def _fit_frame(area: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    """Return the affine map from a template to `area`, in which its frame is near the given rectangle.

    Bent paper shears a block. Each half of each edge gives one measurement.
    """
    rows = []
    for image, start, length, cross_start, cross_length in (
        (area, left, width, top, height),
        (area.T, top, height, left, width),
    ):
        points, positions = [], []
        for offset in 0, length:
            first = max(0, start + offset - EDGE_RADIUS)
            for half in 0, 1:
                cross_first = cross_start + half * cross_length // 2
                strip = image[
                    cross_first : cross_first + cross_length // 2, first : start + offset + EDGE_RADIUS + 1
                ]
                # The second quartile ignores bubbles and writing that touch the edge.
                profile = np.sort(strip, axis=0)[len(strip) // 4 :][: len(strip) // 4 + 1].mean(axis=0)
                positions.append(first + _find_peak(profile))
                points.append((BORDER + offset, BORDER + (half + 0.5) * cross_length / 2, 1))
        rows.append(np.linalg.lstsq(np.array(points), np.array(positions))[0])
    return np.array([rows[0], rows[1][[1, 0, 2]]])


def _find_peak(profile: np.ndarray) -> float:
    """Return the vertex of the parabola through the maximum of `profile` and its neighbours."""
    index = int(profile.argmax())
    if not 0 < index < len(profile) - 1:
        return index
    before, peak, after = profile[index - 1 : index + 2].tolist()
    return float(index + (before - after) / (2 * (before - 2 * peak + after) or 1))


def _has_frame(patch: np.ndarray) -> bool:
    """Return whether a line runs along each edge. A match that is off by one row of bubbles lacks one."""
    edges = patch, patch[::-1], patch.T, patch.T[::-1]
    return all(np.mean(edge[: 2 * BORDER, BORDER:-BORDER].max(axis=0) > 0.2) > 0.9 for edge in edges)


@lru_cache(maxsize=64)
def _build_template(kind: str, size: int, width: float, height: float) -> _BlockTemplate:
    shape = [round(length * PIXELS_PER_MM) + 2 * BORDER + 1 for length in (height, width)]
    image = np.zeros(shape, np.uint8)
    cv2.rectangle(image, (BORDER, BORDER), (shape[1] - BORDER - 1, shape[0] - BORDER - 1), 255, 2)
    radius = DIGIT_RADIUS if kind == "number" else OPTION_RADIUS
    centres = np.array(list_bubble_centres(kind, size)).reshape(-1, 2) * PIXELS_PER_MM + BORDER
    for x, y in np.rint(centres * 16).astype(int).tolist():
        cv2.circle(image, (x, y), round(radius * PIXELS_PER_MM * 16), 160, 1, cv2.LINE_AA, 4)

    def select_ring(inner_radius: float, outer_radius: float) -> np.ndarray:
        rows, columns = np.mgrid[-24:25, -24:25]
        distances = np.hypot(rows, columns) / PIXELS_PER_MM
        offsets = (rows * shape[1] + columns)[(inner_radius <= distances) & (distances <= outer_radius)]
        return (np.rint(centres).astype(int) @ (1, shape[1]))[:, None] + offsets

    def select_cell(left: float, top: float, right: float, bottom: float) -> tuple[slice, slice]:
        x0, y0, x1, y1 = (round(length * PIXELS_PER_MM) + BORDER for length in (left, top, right, bottom))
        return slice(y0, y1), slice(x0, x1)

    inset = 1 + width / 150  # on bent paper, a long edge curves into the box
    cells = [select_cell(1.2, inset, width - 1.2, height - inset)] if kind == "written" else []
    if kind == "number":
        lefts = (GRID_PADDING + column * COLUMN_PITCH for column in range(size + 1))
        cells = [
            select_cell(left + 0.8, 1, left + COLUMN_PITCH - 0.7, WRITING_HEIGHT - 0.7) for left in lefts
        ]
    # The bubbles of a number grid are too close together to have surroundings.
    outer_radii = [(0.0, 0.0)] * 2 if kind == "number" else [(radius + 0.7, radius + 1.2), (0, radius + 1.2)]
    radii = [(0, radius - 0.5), (radius - 0.2, radius + 0.2), *outer_radii]
    return _BlockTemplate(image, [select_ring(*pair) for pair in radii], cells)
