use p3_baby_bear::{default_babybear_poseidon2_16, default_babybear_poseidon2_24, BabyBear};
use p3_challenger::DuplexChallenger;
use p3_commit::{BatchOpeningRef, ExtensionMmcs, Mmcs, Pcs};
use p3_dft::Radix2Dit;
use p3_field::{
    coset::TwoAdicMultiplicativeCoset, extension::BinomialExtensionField, PrimeCharacteristicRing, PrimeField32,
};
use p3_fri::{FriParameters, TwoAdicFriPcs};
use p3_koala_bear::{default_koalabear_poseidon2_16, default_koalabear_poseidon2_24, KoalaBear};
use p3_matrix::{dense::RowMajorMatrix, Matrix};
use p3_merkle_tree::MerkleTreeMmcs;
use p3_symmetric::{PaddingFreeSponge, TruncatedPermutation};

use crate::{Answer, Case, Opening, Rows};

/// A macro, since the same as a generic function takes a page of bounds.
macro_rules! answer_with {
    ($case:ident, $field:ty, $sponge:expr, $width:literal, $rate:literal, $narrow:expr) => {{
        type Challenge = BinomialExtensionField<$field, 4>;
        let elements = |values: &[u32]| values.iter().copied().map(<$field>::from_u32).collect::<Vec<_>>();
        let canonical = |values: &[$field]| values.iter().map(|x| x.as_canonical_u32()).collect::<Vec<_>>();
        let sponge = PaddingFreeSponge::<_, $width, $rate, 8>::new($sponge);
        let mmcs = MerkleTreeMmcs::<$field, $field, _, _, 2, 8>::new(
            sponge,
            TruncatedPermutation::<_, 2, 8, 16>::new($narrow),
            0,
        );
        let matrices =
            $case.matrices.iter().map(|rows: &Rows| RowMajorMatrix::new(elements(&rows.concat()), rows[0].len()));

        let (cap, data) = if $case.scheme == "merkle" {
            mmcs.commit(matrices.collect())
        } else {
            let folding = ExtensionMmcs::<$field, Challenge, _>::new(mmcs.clone());
            let fri = FriParameters { log_blowup: $case.parameters[0], ..FriParameters::new_testing(folding, 0) };
            let pcs = TwoAdicFriPcs::new(Radix2Dit::<$field>::default(), mmcs.clone(), fri);
            let domain =
                |shift, rows: &Rows| TwoAdicMultiplicativeCoset::new(shift, rows.len().ilog2() as usize).unwrap();
            let domains =
                elements(&$case.shifts).into_iter().zip(&$case.matrices).map(|(shift, rows)| domain(shift, rows));
            commit::<Challenge, _, _>(&pcs, &DuplexChallenger::<$field, _, 16, 8>::new($narrow), domains.zip(matrices))
        };

        let codewords = mmcs.get_matrices(&data);
        let dimensions: Vec<_> = codewords.iter().map(|matrix| matrix.dimensions()).collect();
        let open = |&index: &usize| {
            let (rows, path) = mmcs.open_batch(index, &data).unpack();
            Opening {
                rows: rows.iter().map(|row| vec![canonical(row)]).collect(),
                path: path.iter().map(|digest| digest.map(|x| x.as_canonical_u32())).collect(),
            }
        };
        let verify = |(&index, opening): (&usize, &Opening)| {
            let rows: Vec<_> = opening.rows.iter().map(|rows| elements(&rows[0])).collect();
            let path: Vec<_> = opening.path.iter().map(|digest| digest.map(<$field>::from_u32)).collect();
            mmcs.verify_batch(&cap, &dimensions, index, BatchOpeningRef::new(&rows, &path)).is_ok()
        };
        Answer {
            root: cap.roots()[0].map(|x| x.as_canonical_u32()),
            traces: $case.matrices.clone(),
            stack: None,
            codewords: codewords
                .iter()
                .map(|matrix| matrix.values.chunks(matrix.width).map(canonical).collect())
                .collect(),
            openings: $case.indices.iter().map(open).collect(),
            accepted: $case.indices.iter().zip(&$case.openings).map(verify).collect(),
        }
    }};
}

/// The challenger is there only to name its type.
fn commit<Challenge, Challenger, P>(
    pcs: &P,
    _: &Challenger,
    evaluations: impl Iterator<Item = (P::Domain, RowMajorMatrix<p3_commit::Val<P::Domain>>)>,
) -> (P::Commitment, P::ProverData)
where
    P: Pcs<Challenge, Challenger>,
    Challenge: p3_field::ExtensionField<p3_commit::Val<P::Domain>>,
{
    pcs.commit(evaluations)
}

pub fn answer(case: &Case) -> Answer {
    let (baby, koala) = (default_babybear_poseidon2_16, default_koalabear_poseidon2_16);
    match case.hash.as_str() {
        "babybear-poseidon2-16" => answer_with!(case, BabyBear, baby(), 16, 8, baby()),
        "babybear-poseidon2-24" => answer_with!(case, BabyBear, default_babybear_poseidon2_24(), 24, 16, baby()),
        "koalabear-poseidon2-16" => answer_with!(case, KoalaBear, koala(), 16, 8, koala()),
        "koalabear-poseidon2-24" => answer_with!(case, KoalaBear, default_koalabear_poseidon2_24(), 24, 16, koala()),
        other => panic!("there is no hash {other}"),
    }
}
