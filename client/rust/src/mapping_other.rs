//! No shared memory, which the service offers only on Linux.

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
