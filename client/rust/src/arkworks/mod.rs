//! This folder is the source that all versions of arkworks share.
//!
//! Their traits are unrelated to each other, so no generic code can serve two of them. Instead `ark05` and `ark06`
//! each compile the other files here as modules of their own, and give them `super::ark` and `super::relations`.

/// Gives both clients a method for pairings. It takes a name because the versions share those two types.
macro_rules! pairing_methods {
    ($name:ident, $version:literal) => {
        use ark::ec::pairing::{Pairing, PairingOutput};
        use $crate::{blocking, Client, Point, Result};

        impl Client {
            #[doc = concat!("Computes the product of the pairings, as `E::multi_pairing` of arkworks ", $version, " does.")]
            pub async fn $name<E>(&self, g1: &[E::G1Affine], g2: &[E::G2Affine]) -> Result<PairingOutput<E>>
            where
                E: Pairing<G1Affine: Point, G2Affine: Point>,
            {
                elements::multi_pairing(self, g1, g2).await
            }
        }

        impl blocking::Client {
            #[doc = concat!("See [`Client::", stringify!($name), "`].")]
            pub fn $name<E>(&self, g1: &[E::G1Affine], g2: &[E::G2Affine]) -> Result<PairingOutput<E>>
            where
                E: Pairing<G1Affine: Point, G2Affine: Point>,
            {
                self.runtime.block_on(self.inner.$name(g1, g2))
            }
        }
    };
}

pub(crate) use pairing_methods;
