//! Receiving and mapping a region's memory file, on Linux.

use std::{
    io::{self, IoSliceMut, Read},
    mem::MaybeUninit,
    os::fd::OwnedFd,
};

use memmap2::{MmapOptions, MmapRaw};
use rustix::net::{recvmsg, RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags};
use tokio::{
    io::{AsyncWriteExt, Interest},
    net::UnixStream,
};

pub(crate) const CAN_SHARE: bool = true;

/// A worker's memory file, as this process maps it.
pub(crate) struct Mapping {
    memory: MmapRaw,
    /// The worker lets go of the memory when this closes, and closes it when it ends.
    socket: std::os::unix::net::UnixStream,
}

impl Mapping {
    /// Trades a ticket for a file descriptor, and maps that.
    pub(crate) async fn receive(socket_path: &str, ticket: &[u8], size: usize) -> io::Result<Self> {
        let mut socket = UnixStream::connect(socket_path).await?;
        socket.write_all(ticket).await?;
        let file = socket.async_io(Interest::READABLE, || descriptor_from(&socket)).await?;
        Ok(Self { memory: MmapOptions::new().len(size).populate().map_raw(&file)?, socket: socket.into_std()? })
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.memory.as_mut_ptr()
    }

    /// The worker never sends on the socket, so anything but silence means that it has gone.
    pub(crate) fn is_live(&self) -> bool {
        (&self.socket).read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

fn descriptor_from(socket: &UnixStream) -> io::Result<OwnedFd> {
    let mut room = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut control = RecvAncillaryBuffer::new(&mut room);
    recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let descriptor = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    });
    descriptor.ok_or_else(|| io::Error::other("no file descriptor came"))
}
