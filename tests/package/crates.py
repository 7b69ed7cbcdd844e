"""Rust crates outside the checkout."""


def write_crate(directory, origann, programs):
    """`origann` is where the dependency comes from, in TOML. Each program gets its own binary."""
    (directory / "src" / "bin").mkdir(parents=True)
    (directory / "Cargo.toml").write_text(
        '[package]\nname = "consumer"\nversion = "1.0.0"\nedition = "2024"\n\n'
        f"[dependencies]\norigann = {{ {origann} }}\n\n[workspace]\n",
        encoding="utf-8",
    )
    for name, text in programs.items():
        (directory / "src" / "bin" / f"{name}.rs").write_text(text, encoding="utf-8")
