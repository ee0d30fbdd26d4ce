//! STARK commitments.

use crate::{
    call::Call,
    error::present,
    plain::bytes_of,
    v1::{self, output::Destination, Operand, Range},
    Client, CommitScheme, Encoding, Packed, Result,
};

const CELL_BYTES: usize = 4;
const DIGEST_CELLS: usize = 8;

/// A matrix of 31-bit field elements. Plonky3's elements lie in memory in [`Encoding::Montgomery`].
/// Build it with `..Default::default()`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Matrix<'a> {
    pub cells: &'a [u32],
    pub width: u32,
    pub column_major: bool,
    pub encoding: Encoding,
}

/// A Merkle tree on one worker.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tree {
    pub handle: String,
    /// The root digest, as canonical elements.
    pub root: [u32; DIGEST_CELLS],
    /// The length of a Merkle path. The tree opens at indices below 2^depth.
    pub depth: u32,
    /// The height and width of each trace.
    pub trace_shapes: Vec<(u32, u32)>,
    /// The height and width of each codeword. There is one for each trace or, for OpenVM, one for all.
    pub codeword_shapes: Vec<(u32, u32)>,
    rows_per_index: u32,
}

/// The rows and the Merkle path of a tree at one index, as canonical elements.
#[derive(Clone, Debug, Eq, PartialEq)]
#[non_exhaustive]
pub struct TreeOpening {
    /// For each codeword, its rows end to end.
    pub rows: Vec<Vec<u32>>,
    /// The sibling digests, from the leaves up.
    pub path: Vec<[u32; DIGEST_CELLS]>,
}

impl<'a> Matrix<'a> {
    pub(crate) fn packed(&self) -> Packed<'a> {
        Packed::new(bytes_of(self.cells), self.encoding)
    }

    pub(crate) fn height(&self) -> usize {
        self.cells.len().checked_div(self.width as usize).unwrap_or(0)
    }

    pub(crate) fn message(&self, values: Operand) -> v1::Matrix {
        let shape = v1::Shape { height: self.height().try_into().unwrap_or(u32::MAX), width: self.width };
        v1::Matrix { shape: Some(shape), values: Some(values), column_major: self.column_major }
    }
}

impl Tree {
    fn of(message: v1::Tree) -> Result<Self> {
        let shapes = |shapes: &[v1::Shape]| shapes.iter().map(|shape| (shape.height, shape.width)).collect();
        Ok(Self {
            root: present(cells(&message.root).try_into().ok())?,
            depth: message.depth,
            trace_shapes: shapes(&message.traces),
            codeword_shapes: shapes(&message.codewords),
            rows_per_index: message.rows_per_index,
            handle: message.handle,
        })
    }

    fn opened_cells(&self) -> impl Iterator<Item = usize> + '_ {
        self.codeword_shapes.iter().map(|&(_, width)| self.rows_per_index as usize * width as usize)
    }

    fn opening(&self, record: &[u8]) -> TreeOpening {
        let mut rest = cells(record);
        let rows = self.opened_cells().map(|count| rest.drain(..count).collect()).collect();
        TreeOpening { rows, path: arrays(&rest).collect() }
    }
}

impl Client {
    /// Commits to traces. The tree stays on its worker until it is released, or has gone unused for ten minutes.
    pub async fn commit_traces(&self, scheme: &CommitScheme, traces: &[Matrix<'_>]) -> Result<Tree> {
        let operands: Vec<_> = traces.iter().map(Matrix::packed).collect();
        let build = |operands: Vec<Operand>| v1::CommitRequest {
            scheme: Some(scheme.message()),
            matrices: traces.iter().zip(operands).map(|(trace, values)| trace.message(values)).collect(),
            placement: self.placement.clone(),
            ..Default::default()
        };
        let call = Call { method: "Stark/Commit", operands: &operands, handles: &[] };
        self.invoke(call, build, |response: v1::CommitResponse| Tree::of(present(response.tree)?)).await
    }

    /// Returns an opening for each index.
    pub async fn open_tree(&self, tree: &Tree, indices: &[u32]) -> Result<Vec<TreeOpening>> {
        let call = Call { method: "Stark/OpenTree", operands: &[], handles: &[&tree.handle] };
        let build = |_, shared: Option<Range>| v1::OpenTreeRequest {
            tree: tree.handle.clone(),
            indices: indices.into(),
            output: Some(v1::Output { destination: shared.map(Destination::Shared), ..Default::default() }),
            placement: self.placement.clone(),
        };
        let pick = |response: v1::OpenTreeResponse| present(response.result);
        let record_bytes = CELL_BYTES * (tree.opened_cells().sum::<usize>() + DIGEST_CELLS * tree.depth as usize);
        let bytes: Vec<u8> = self.compute(call, build, pick, indices.len() * record_bytes).await?;
        Ok(bytes.chunks(record_bytes.max(1)).map(|record| tree.opening(record)).collect())
    }

    /// Frees a tree now, before its lease runs out.
    pub async fn release_tree(&self, tree: &Tree) -> Result<()> {
        let call = Call { method: "Data/Release", operands: &[], handles: &[] };
        let build = |_| v1::ReleaseRequest { handles: vec![tree.handle.clone()] };
        self.invoke(call, build, |_: v1::ReleaseResponse| Ok(())).await
    }
}

pub(crate) fn cells(bytes: &[u8]) -> Vec<u32> {
    arrays(bytes).map(u32::from_le_bytes).collect()
}

/// Cuts values into arrays, and leaves out any that are left over.
fn arrays<T: Copy, const N: usize>(values: &[T]) -> impl Iterator<Item = [T; N]> + '_ {
    values.chunks_exact(N).map(|chunk| std::array::from_fn(|index| chunk[index]))
}
