use crate::text::{self, Text};
use crate::{Result, sys};

/// The release of the C library, such as "1.2.0".
pub fn version() -> String {
    unsafe { text::copy(sys::nn_version()) }.unwrap_or_default()
}

/// What runs on this machine: "kernels", "blas", "blas_kernels" or "advice".
pub fn build_info(key: &str) -> Option<String> {
    let key = Text::new(key).ok()?;
    unsafe { text::copy(sys::nn_build_info(key.get())) }
}

/// Every kind of spec and its options, as JSON.
pub fn catalog() -> Result<String> {
    text::fetch_text(|buffer, capacity, size| unsafe { sys::nn_catalog(buffer, capacity, size) })
}
