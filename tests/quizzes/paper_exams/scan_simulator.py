"""Fill in printed answer sheets as students do, and capture them as scanners and phones do.

It imports nothing from the reader. The lengths here are those of sheets that are already printed, so they
also pin the format.
"""

import io
from typing import NamedTuple

import cv2
import numpy as np
import pypdfium2
from PIL import Image

FRAME = 186, 255  # mm, centred on the page
SYMBOLS = ".0123456789"
CLEAN = "clean"
FLAWS = ("faint", "partial", "tick", "erased", "double", "unbubbled", "crossed_out", "circled")


class Pen(NamedTuple):
    darkness: float
    grain: float
    width: float  # mm


def choose_pen(rng):
    if rng.random() < 0.5:
        return Pen(rng.uniform(0.5, 0.75), rng.uniform(0.15, 0.35), rng.uniform(0.4, 0.7))
    return Pen(rng.uniform(0.7, 0.95), 0.05, rng.uniform(0.35, 0.6))


def render_page(pdf, index, dpi):
    with pypdfium2.PdfDocument(pdf) as document:
        return document[index].render(scale=dpi / 72, grayscale=True).to_numpy().squeeze().copy()


def list_page_texts(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


class Sheet:
    """One rendered page on which a student writes. A block's value is a number, option indices, or words."""

    def __init__(self, image, dpi, rng):
        self.image, self.scale, self.rng, self.pen = image, dpi / 25.4, rng, choose_pen(rng)
        self.origin = (np.array(image.shape[::-1]) / self.scale - FRAME) / 2
        self.ink = np.zeros(image.shape, np.uint8)

    def fill_block(self, block, value, flaw=CLEAN):
        """Return the flaw that the block has now. Options have no writing that could lack its bubbles."""
        corner = np.array([block.x, block.y])
        flaw = CLEAN if flaw == "unbubbled" and block.kind != "number" else flaw
        if block.kind == "written":
            self.write_text(corner + np.array([4, 9]), value, 4)
            return CLEAN
        if block.kind == "number":
            sign, digits = (value[0], value[1:]) if value[:1] in ("-", "<") else ("", value)
            start = 1 if self.rng.random() < 0.8 else 1 + block.size - len(digits)
            cells = [(0, "-<".index(sign), sign)] if sign else []
            cells += [(start + index, SYMBOLS.index(digit), digit) for index, digit in enumerate(digits)]
            if flaw == "unbubbled" or self.rng.random() < 0.9:
                for column, _, character in cells:
                    self.write_text(corner + np.array([1.5 + 3.8 * column, 5.2]), character, 3)
            radius = 1.5
            centres = [corner + np.array([2.6 + 3.8 * column, 9.1 + 3.6 * row]) for column, row, _ in cells]
            column, row, _ = cells[-1] if cells else (1, 0, "")
            others = [
                corner + np.array([2.6 + 3.8 * column, 9.1 + 3.6 * other])
                for other in range(11)
                if other != row
            ]
        else:
            radius, bubbles = 1.9, [corner + np.array([4.2 + 7 * index, 6]) for index in range(block.size)]
            centres = [bubbles[index] for index in value]
            others = [bubble for index, bubble in enumerate(bubbles) if index not in value]
        flawed_index = self.rng.integers(len(centres)) if centres else None
        for index, centre in enumerate(centres):
            is_flawed = flaw in ("faint", "partial") and index == flawed_index
            if flaw != "unbubbled":
                self.mark_bubble(centre, radius, flaw if is_flawed or flaw in ("tick", "circled") else CLEAN)
        if flaw == "double" and block.kind == "choices":  # a further mark would be another answer
            return CLEAN
        if others and flaw in ("erased", "double", "crossed_out"):
            self.mark_bubble(others[self.rng.integers(len(others))], radius, flaw)
        return flaw

    def mark_bubble(self, centre, radius, style):
        rng, centre = self.rng, centre + self.rng.normal(0, 0.12, 2)
        darkness = self.pen.darkness * rng.uniform(0.9, 1.05)
        darkness *= {"faint": rng.uniform(0.25, 0.55), "erased": rng.uniform(0.05, 0.4)}.get(style, 1)
        if style == "tick":
            strokes = (
                [[(-1, 0), (-0.3, 0.6), (1.1, -1.1)]] if rng.random() < 0.5 else self.list_cross_strokes(1)
            )
            return self.draw_strokes([centre + radius * np.array(stroke) for stroke in strokes], darkness)
        if style == "circled":
            angles = np.linspace(0, 6.5, 20)
            return self.draw_strokes(
                [centre + radius * rng.uniform(1, 1.5) * np.c_[np.cos(angles), np.sin(angles)]], darkness
            )
        # A fill is a zigzag across the bubble, at any angle.
        reach = radius * rng.uniform(0.8, 1.0)
        extent = rng.uniform(-0.4, 0.3) if style == "partial" else 1
        offsets = np.arange(-reach, extent * reach, self.pen.width * rng.uniform(0.35, 0.55))
        zigzag = np.c_[
            offsets, np.sqrt(np.maximum(reach**2 - offsets**2, 0)) * (-1) ** np.arange(len(offsets))
        ]
        angle = rng.uniform(0, 2 * np.pi)
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        strokes = [centre + zigzag @ rotation + rng.normal(0, 0.08, zigzag.shape)]
        if style == "crossed_out":
            strokes += [
                centre + radius * np.array(stroke) for stroke in self.list_cross_strokes(rng.uniform(1.4, 2))
            ]
        return self.draw_strokes(strokes, darkness)

    def list_cross_strokes(self, size):
        return [[(-size, -size), (size, size)], [(-size, size), (size, -size)]]

    def draw_strokes(self, strokes, darkness):
        points = [
            np.rint(((stroke + self.origin) * self.scale - 0.5) * 16).astype(np.int32) for stroke in strokes
        ]
        thickness = max(1, round(self.pen.width * self.scale))
        cv2.polylines(self.ink, points, False, min(255, 255 * darkness), thickness, cv2.LINE_AA, 4)

    def write_text(self, baseline, text, height):
        position = (baseline + self.origin + self.rng.normal(0, 0.2, 2)) * self.scale
        size = height * self.scale / 30 * self.rng.uniform(0.85, 1.1)
        colour = 255 * self.pen.darkness
        cv2.putText(
            self.ink, text, position.astype(int), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA
        )

    def to_image(self):
        rows, columns = np.nonzero(self.ink)
        grain = 1 - self.pen.grain * self.rng.random(len(rows))
        image = self.image.copy()
        image[rows, columns] = image[rows, columns] * (1 - self.ink[rows, columns] / 255 * grain)
        return image


def capture_scan(image, dpi, rng):
    """Return a JPEG as from a sheet feeder: skewed, stretched, any way up, slightly blurred and noisy."""
    height, width = image.shape
    transform = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-2, 2), rng.uniform(0.94, 1.0))
    transform[1] *= rng.uniform(0.99, 1.01)
    image = cv2.warpAffine(image, transform, (width, height), borderValue=235)
    return _degrade_image(
        image.astype(np.float32) * rng.uniform(0.88, 1.02), dpi * rng.uniform(0.002, 0.005), 3, rng
    )


def capture_photo(image, dpi, rng):
    """Return a JPEG as from a phone: bent paper on a desk, in perspective, in uneven light and a shadow."""
    height, width = image.shape
    size = round(width * 1.3), round(height * 1.25)
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    moved = (
        corners
        + np.array([0.15 * width, 0.125 * height])
        + rng.uniform(-0.07, 0.07, (4, 2)) * (width, height)
    )
    x, y = np.meshgrid(np.linspace(0, size[0], 40), np.linspace(0, size[1], 50))
    inverse = cv2.getPerspectiveTransform(moved.astype(np.float32), corners)
    source = cv2.perspectiveTransform(np.dstack([x, y]), inverse)
    bend = rng.uniform(-1.5, 1.5, 2) * dpi / 25.4
    source += bend * np.sin(np.pi * source[..., ::-1] / (height, width) * rng.uniform(0.8, 1.3))
    mapping = cv2.resize(source.astype(np.float32), size, interpolation=cv2.INTER_LINEAR_EXACT)
    photo = cv2.remap(image, mapping, None, cv2.INTER_LINEAR, borderValue=rng.uniform(40, 200))
    x, y = x / size[0] - 0.5, y / size[1] - 0.5
    light = (
        rng.uniform(0.7, 0.9)
        + rng.uniform(-0.25, 0.25) * x
        + rng.uniform(-0.25, 0.25) * y
        - 0.2 * (x**2 + y**2)
    )
    angle = rng.uniform(0, 2 * np.pi)
    light *= np.where(x * np.cos(angle) + y * np.sin(angle) > rng.uniform(0, 0.4), rng.uniform(0.5, 0.9), 1)
    lit = photo * cv2.resize(light.astype(np.float32), size)
    return _degrade_image(lit, dpi * rng.uniform(0.003, 0.007), 4, rng)


def _degrade_image(image, blur, noise, rng):
    noise_tile = rng.normal(0, noise, (251, 241)).astype(np.float32)
    padding = [(0, max(0, length - tile)) for length, tile in zip(image.shape, noise_tile.shape, strict=True)]
    image = cv2.GaussianBlur(image, (0, 0), blur) + np.pad(noise_tile, padding, "wrap")
    pixels = np.rot90(image.clip(0, 255).astype(np.uint8), rng.integers(4))
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))])[1].tobytes()


def build_pdf(jpegs):
    """Return a PDF with one of `jpegs` on each page, as a scanner writes it."""
    output = io.BytesIO()
    with pypdfium2.PdfDocument.new() as document:
        for jpeg in jpegs:
            size = Image.open(io.BytesIO(jpeg)).size
            width, height = (length * 842 / max(size) for length in size)
            picture, page = pypdfium2.PdfImage.new(document), document.new_page(width, height)
            picture.load_jpeg(io.BytesIO(jpeg), inline=True)
            picture.set_matrix(pypdfium2.PdfMatrix().scale(width, height))
            page.insert_obj(picture)
            page.gen_content()
        document.save(output)
    return output.getvalue()
