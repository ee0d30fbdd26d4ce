//! Multi-scalar multiplication.

use crate::{
    elements::in_place,
    error::present,
    exchange::Call,
    v1::{self, Operand},
    Bases, Client, Packed, Point, Result,
};

impl Client {
    /// The sum of `scalars[i] * bases[i]`. They must be as many; [`Bases::slice`] names fewer.
    pub async fn msm<P: Point>(&self, bases: &Bases<P>, scalars: &[P::Scalar]) -> Result<P::Sum> {
        present(P::read(&self.multiply(bases, in_place(scalars)).await?)).map(Into::into)
    }

    /// The same for scalars of 32 bytes. The point comes little-endian.
    pub async fn msm_bytes(&self, bases: &Bases, scalars: Packed<'_>) -> Result<Vec<u8>> {
        self.multiply(bases, scalars).await
    }

    async fn multiply<P>(&self, bases: &Bases<P>, scalars: Packed<'_>) -> Result<Vec<u8>> {
        let call = Call { method: "Msm/Multiply", operands: &[scalars], held: &[bases.id()] };
        let build = |mut operands: Vec<Operand>| v1::MultiplyRequest {
            group: bases.group().into(),
            bases: Some(bases.operand()),
            scalars: Some(v1::Scalars { values: operands.pop(), width_bytes: 32 }),
            placement: self.placement.clone(),
            ..Default::default()
        };
        self.exchange(call, build, |response: v1::MultiplyResponse| Ok(response.point)).await
    }
}
