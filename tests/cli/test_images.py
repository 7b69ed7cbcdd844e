"""PNG files, written here from the format's definition, alone and in directories."""

import json
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from harness import import_dense, info, predict, run

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
# Each pass of an interlaced image: the first row and column, and the steps between them.
ADAM7 = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
    (1, 0, 2, 1),
]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def scanline(samples, depth):
    bits = samples.reshape(-1, 1) >> np.arange(depth)[::-1] & 1
    return b"\0" + np.packbits(bits).tobytes()


def write_png(path, samples, colour=GREY, depth=8, interlaced=False, extra=b""):
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    rows = [row for y, x, down, across in passes for row in samples[y::down, x::across] if row.size]
    header = struct.pack(">IIBBBBB", *samples.shape[1::-1], depth, colour, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(scanline(row, depth) for row in rows))
    chunks = chunk(b"IHDR", header) + extra + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)


def write_classes(directory, seed=0):
    """Each class has a bright row of its own in 3 rows of 4 pixels."""
    random = np.random.default_rng(seed)
    for row, name in enumerate(["top", "middle", "bottom"]):
        for number in range(8):
            pixels = random.integers(0, 60, (3, 4))
            pixels[row] += 190
            write_png(f"{directory}/{name}/{number}.{'png' if number else 'PNG'}", pixels)


def fit_pictures(options=""):
    return run(f"train pictures -o model --model 'dense sigmoid' {options}")


def pixels_of(path, count):
    import_dense(np.eye(count), np.zeros(count))
    result = run(f"predict model {path}")
    assert result.stderr == ""
    return np.array(result.stdout.splitlines()[1].split(",")[1:], float)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(
    ("colour", "depth"),
    [(GREY, depth) for depth in (1, 2, 4, 8, 16)]
    + [(PALETTE, depth) for depth in (1, 2, 4, 8)]
    + [(colour, depth) for colour in (RGB, GREY_ALPHA, RGBA) for depth in (8, 16)],
)
def test_every_kind_of_png_becomes_grey_on_white(colour, depth, interlaced):
    random = np.random.default_rng(depth)
    samples = random.integers(0, 2**depth, (9, 11, CHANNELS[colour]))
    values, extra = samples / (2**depth - 1), b""
    if colour == PALETTE:
        palette = random.integers(0, 256, (2**depth, 4), np.uint8)
        values = palette[samples[..., 0]] / 255
        extra = chunk(b"PLTE", palette[:, :3].tobytes()) + chunk(b"tRNS", palette[:, 3].tobytes())
    write_png("a.png", samples, colour, depth, interlaced, extra)
    channels = values.shape[-1]
    grey = values[..., :3] @ [0.299, 0.587, 0.114] if channels > 2 else values[..., 0]
    alpha = values[..., -1] if channels % 2 == 0 else 1
    expected = 255 * (grey * alpha + 1 - alpha)
    tolerance = 1e-9 if colour == GREY and depth <= 8 else 2
    assert pixels_of("a.png", 99) == pytest.approx(expected.ravel(), abs=tolerance)


def test_a_transparent_grey_is_white_and_a_damaged_comment_is_passed_over_in_silence():
    comment = chunk(b"tEXt", b"Title\0seven")[:-4] + b"\0\0\0\0"
    write_png("a.png", np.array([[6, 7, 8]]), extra=chunk(b"tRNS", b"\0\7") + comment)
    assert list(pixels_of("a.png", 3)) == [6, 255, 8]


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize("extra", [chunk(b"sRGB", b"\0"), chunk(b"gAMA", struct.pack(">I", 10**5))])
def test_a_declared_gamma_changes_no_pixel(depth, extra):
    write_png("a.png", np.array([[10, 100, 200]]) * (2**depth // 255), depth=depth, extra=extra)
    assert list(pixels_of("a.png", 3)) == [10, 100, 200]


def test_a_directory_is_learnt_and_evaluated():
    write_classes("pictures")
    write_classes("unseen", seed=1)
    assert "24 rows of 12 inputs" in fit_pictures("--validation-data unseen/").stderr
    assert info()["classes"] == ["bottom", "middle", "top"]
    assert json.loads(run("eval model unseen --json").stdout)["accuracy"] == 1


def test_a_directory_gives_its_images_in_order_of_name_and_nothing_else():
    random = np.random.default_rng(2)
    names = [f"{label}/{name}.png" for label in "Bab" for name in ("1", "10", "2", "Z", "a")]
    images = random.integers(0, 256, (len(names), 3, 4), np.uint8)
    for index in random.permutation(len(names)):
        write_png(f"pictures/{names[index]}", images[index])
    for litter in [
        "a/Thumbs.db",
        "a/._1.png",
        ".cache/1.png",
        "notes.txt",
        "a/old.png/1.png",
        "c/png",
    ]:
        Path("pictures", litter).parent.mkdir(exist_ok=True)
        Path("pictures", litter).write_text("litter")
    os.mkfifo("pictures/a/pipe.png")
    np.save("x.npy", images)
    np.save("y.npy", [name[0] for name in names])
    run("train pictures -o model --epochs 2 --batch 4")
    run("train x.npy --labels y.npy -o same --epochs 2 --batch 4")
    assert Path("model").read_bytes() == Path("same").read_bytes()


def test_images_of_two_sizes_are_both_named():
    write_classes("pictures")
    write_png("pictures/top/turned.png", np.zeros((4, 3), int))
    message = "pictures/top/turned.png: is 3 x 4 pixels, but pictures/bottom/0.PNG is 4 x 3"
    assert message in run("train pictures/ -o model", status=1).stderr


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train pictures -o other --labels y.npy", 2, "leave out --labels"),
        ("train pictures -o other --task regress", 1, "regression needs numbers"),
        ("train pictures/top -o other", 1, "no subfolder with .png files"),
        ("predict model pictures", 2, "DIRECTORY/*.png"),
        ("predict model wide.png", 1, "wide.png: the image has 15 pixels, and the model takes 12"),
        ("predict model pictures/top/1.png wide.png", 1, "wide.png: is 5 x 3 pixels"),
        ("predict model pictures/top/1.png x.npy", 1, "x.npy: is an array, not a PNG"),
        ("predict model pictures/top/1.png lost.png", 1, "lost.png: cannot be read"),
    ],
)
def test_mistakes_with_images_are_explained(line, status, message):
    write_classes("pictures")
    write_png("wide.png", np.zeros((3, 5), int))
    fit_pictures()
    result = run(line, status=status)
    assert message in result.stderr
    assert result.stdout == ""


def test_each_image_gets_a_line_that_starts_with_its_file_as_text():
    write_classes("pictures")
    fit_pictures()
    os.rename("pictures/middle/1.png", "=1+1,b.png")
    header, rows = predict("--probabilities", "pictures/top/1.png =1+1,b.png")
    assert header == ["file", "prediction", "bottom", "middle", "top"]
    assert [row[:2] for row in rows] == [["pictures/top/1.png", "top"], ["'=1+1,b.png", "middle"]]
