//! No shared memory. The service runs on Linux, so on any other system it is in a virtual machine or on another host.

use std::io;

pub(crate) const CAN_SHARE: bool = false;

pub(crate) enum Mapping {}

impl Mapping {
    pub(crate) async fn receive(_socket_path: &str, _ticket: &[u8], _size: usize) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub(crate) fn start(&self) -> *mut u8 {
        match *self {}
    }

    pub(crate) fn is_live(&self) -> bool {
        match *self {}
    }
}
