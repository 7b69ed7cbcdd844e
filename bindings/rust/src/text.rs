//! Text on its way to and from C.

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;

use crate::error::fetch_all_values;
use crate::{Error, ErrorKind, Result, sys};

/// A C string, or NULL.
pub(crate) struct Text(Option<CString>);

impl Text {
    pub(crate) const NULL: Self = Self(None);

    pub(crate) fn new(text: impl AsRef<[u8]>) -> Result<Self> {
        let text = CString::new(text.as_ref()).map_err(|error| {
            let message = format!("a text or path has a zero at byte {}", error.nul_position());
            Error::new(ErrorKind::Argument, message)
        })?;
        Ok(Self(Some(text)))
    }

    /// An empty spec asks for the defaults.
    pub(crate) fn spec(spec: &str) -> Result<Self> {
        if spec.is_empty() { Ok(Self::NULL) } else { Self::new(spec) }
    }

    pub(crate) fn path(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(path.as_ref().as_os_str().as_bytes())
    }

    pub(crate) fn get(&self) -> *const c_char {
        self.0.as_deref().map_or(ptr::null(), CStr::as_ptr)
    }
}

/// An array of C strings.
pub(crate) struct Texts {
    pointers: Vec<*const c_char>,
    _owners: Vec<Text>,
}

impl Texts {
    pub(crate) fn new(texts: impl Iterator<Item = Result<Text>>) -> Result<Self> {
        let owners = texts.collect::<Result<Vec<_>>>()?;
        let pointers = owners.iter().map(Text::get).collect();
        Ok(Self { pointers, _owners: owners })
    }

    pub(crate) fn of(texts: &[impl AsRef<str>]) -> Result<Self> {
        Self::new(texts.iter().map(|text| Text::new(text.as_ref())))
    }

    pub(crate) fn get(&self) -> *const *const c_char {
        self.pointers.as_ptr()
    }

    pub(crate) fn len(&self) -> usize {
        self.pointers.len()
    }
}

/// # Safety
/// `text` is NULL or a C string.
pub(crate) unsafe fn copy(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
}

/// # Safety
/// `at` gives NULL or a C string for each index below `count`.
pub(crate) unsafe fn copy_each(count: usize, at: impl Fn(usize) -> *const c_char) -> Vec<String> {
    (0..count).map(|index| unsafe { copy(at(index)) }.unwrap_or_default()).collect()
}

/// The text, less its final zero, of a call that first tells its size.
pub(crate) fn fetch_text(
    call: impl Fn(*mut c_char, usize, *mut usize) -> sys::nn_status,
) -> Result<String> {
    let mut bytes =
        fetch_all_values(|bytes: *mut u8, capacity, size| call(bytes.cast(), capacity, size))?;
    bytes.pop();
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
