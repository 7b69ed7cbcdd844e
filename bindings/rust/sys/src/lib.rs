//! Raw declarations of the origann C library. Its headers state each call's contract, and the
//! crate `origann` is the safe interface. The feature `read` adds the library origann-read.

#![no_std]
#![allow(non_camel_case_types)]

#[rustfmt::skip]
mod generated {
    pub mod network;
    #[cfg(feature = "read")]
    pub mod read;
}

pub use generated::network::*;
#[cfg(feature = "read")]
pub use generated::read::*;
