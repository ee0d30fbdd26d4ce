//! STARK commitments.

use crate::{
    error::present,
    exchange::Call,
    v1::{self, CommitScheme, Operand, Tree},
    Client, Encoding, Error, Packed, Result,
};

const CELL_BYTES: usize = 4;

/// Plonky3's elements lie in memory in [`Encoding::Montgomery`].
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    pub cells: &'a [u32],
    pub width: u32,
    pub column_major: bool,
    pub encoding: Encoding,
}

impl<'a> Matrix<'a> {
    fn packed(&self) -> Packed<'a> {
        // SAFETY: words have no padding.
        let bytes = unsafe { std::slice::from_raw_parts(self.cells.as_ptr().cast(), size_of_val(self.cells)) };
        Packed { bytes, encoding: self.encoding }
    }

    fn message(&self, values: Operand) -> v1::Matrix {
        let height = self.cells.len().checked_div(self.width as usize).unwrap_or(0);
        let shape = v1::Shape { height: height.try_into().unwrap_or(u32::MAX), width: self.width };
        v1::Matrix { shape: Some(shape), values: Some(values), column_major: self.column_major }
    }
}

impl Client {
    /// The tree stays on its worker until it is released, or has gone unused for ten minutes.
    pub async fn commit_traces(&self, scheme: &CommitScheme, traces: &[Matrix<'_>]) -> Result<Tree> {
        let operands: Vec<_> = traces.iter().map(Matrix::packed).collect();
        let build = |operands: Vec<Operand>| v1::CommitRequest {
            scheme: Some(scheme.clone()),
            matrices: traces.iter().zip(operands).map(|(trace, values)| trace.message(values)).collect(),
            placement: self.placement.clone(),
            lease: None,
        };
        let call = Call { method: "Stark/Commit", operands: &operands, held: &[] };
        present(self.exchange::<_, v1::CommitResponse>(call, build).await?.tree)
    }

    /// For each index, canonical: its rows of each codeword, and then its siblings from the bottom up.
    pub async fn open_tree(&self, tree: &Tree, indices: &[u32]) -> Result<Vec<Vec<u32>>> {
        let placement = self.placement.clone();
        let request =
            v1::OpenTreeRequest { tree: tree.handle.clone(), indices: indices.into(), output: None, placement };
        let call = Call { method: "Stark/OpenTree", operands: &[], held: &[&tree.handle] };
        let bytes = self
            .compute(call, |_| request.clone(), |opened: v1::OpenTreeResponse| present(opened.result), CELL_BYTES)
            .await?;
        let cells = tree.rows_per_index * tree.codewords.iter().map(|shape| shape.width).sum::<u32>() + 8 * tree.depth;
        if bytes.len() != indices.len() * cells as usize * CELL_BYTES || cells == 0 {
            return Err(Error::malformed());
        }
        let words = |record: &[u8]| record.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(bytes.chunks(cells as usize * CELL_BYTES).map(words).collect())
    }

    pub async fn release(&self, tree: &Tree) -> Result<()> {
        let call = Call { method: "Data/Release", operands: &[], held: &[] };
        let build = |_| v1::ReleaseRequest { handles: vec![tree.handle.clone()] };
        self.exchange(call, build).await.map(|v1::ReleaseResponse {}| ())
    }
}
