"""A small and a large case of each kind of layer."""

from layers import Case, twice


def on_images(layer: str) -> tuple[Case, Case]:
    return Case("14x14x8", layer, 8), Case("32x32x64", layer, 32)


def on_photos(layer: str) -> tuple[Case, Case]:
    return Case("28x28x1", layer, 8), Case("64x64x3", layer, 64)


def recurrent(kind: str, output: str) -> tuple[Case, Case]:
    def case(shape: str, units: int, batch: int) -> Case:
        layers = f"{kind}({units}, output=all) {kind}({units}, output={output})"
        return Case(shape, layers, batch)

    return case("12x8", 16, 4), case("48x64", 128, 32)


def attention(causal: str) -> tuple[Case, Case]:
    return (
        twice("16x32", f"attention(heads=2, causal={causal})", 4),
        twice("256x128", f"attention(heads=4, causal={causal})", 4),
    )


# It shows what the copies in and out cost each side, and has no target.
BASELINE = "identity"

CASES = {
    BASELINE: on_images("identity"),
    "conv1d": (
        Case("32x8", "conv1d(16, kernel=3, padding=1)", 8),
        Case("256x64", "conv1d(128, kernel=5, padding=2)", 32),
    ),
    "conv2d-stride": (
        Case("16x16x3", "conv2d(16, stride=2, padding=1)", 8),
        Case("32x32x32", "conv2d(64, stride=2, padding=1)", 32),
    ),
    "conv2d-dilation": (
        Case("14x14x8", "conv2d(8, dilation=2, padding=2)", 8),
        Case("32x32x32", "conv2d(32, dilation=2, padding=2)", 16),
    ),
    "conv2d-1x1": (
        Case("14x14x8", "conv2d(16, kernel=1)", 8),
        Case("16x16x128", "conv2d(256, kernel=1)", 32),
    ),
    "conv2d-channels": (
        Case("4x4x128", "conv2d(128, padding=1)", 4),
        Case("8x8x256", "conv2d(256, padding=1)", 16),
    ),
    "max_pool": on_images("max_pool(2)"),
    "avg_pool": on_images("avg_pool(2)"),
    "global_max_pool": on_images("global_max_pool"),
    "global_avg_pool": on_images("global_avg_pool"),
    "flatten": on_images("flatten"),
    "reshape": (Case("128", "reshape(8x16)", 8), Case("4096", "reshape(64x64)", 256)),
    "batch_norm-rows": (twice("64", "batch_norm", 32), twice("1024", "batch_norm", 512)),
    "batch_norm-images": (twice("14x14x8", "batch_norm", 8), twice("32x32x64", "batch_norm", 16)),
    "layer_norm": (twice("16x32", "layer_norm", 4), twice("128x256", "layer_norm", 32)),
    "residual": (
        twice("32", "residual(dense(32))", 16),
        twice("64x128", "residual(dense(128))", 64),
    ),
    "parallel": (
        twice("32", "parallel(dense(16), dense(16))", 16),
        twice("64x128", "parallel(dense(64), dense(64))", 64),
    ),
    "embedding": (
        Case("4", "embedding(16, count=1000)", 32),
        Case("16", "embedding(16, count=1000000)", 1024),
    ),
    "dot": (Case("2x16", "dot", 32), Case("26x64", "dot", 512)),
    "positions": (twice("16x32", "positions", 4), twice("128x256", "positions", 32)),
    "gru": recurrent("gru", "last"),
    "lstm-all": recurrent("lstm", "all"),
    "attention": attention("false"),
    "attention-causal": attention("true"),
    "shift": on_photos("shift(2)"),
    "flip": on_photos("flip"),
}
