package systems

import (
	"cmp"
	"math/big"
	"runtime"

	"github.com/consensys/gnark-crypto/ecc"
	"github.com/consensys/gnark-crypto/ecc/bn254"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr"
	"github.com/consensys/gnark-crypto/ecc/bn254/fr/fft"
	kzg254 "github.com/consensys/gnark-crypto/ecc/bn254/kzg"
	"github.com/consensys/gnark-crypto/kzg"
	"github.com/consensys/gnark/constraint"
	"github.com/consensys/gnark/test/unsafekzg"
	"golang.org/x/sync/errgroup"
)

const (
	windowBits    = 16
	windowsAWord  = 64 / windowBits
	pointsAtATime = 1 << 12
)

// newSRS returns a KZG setup for a circuit, in both bases. gnark's own doubles its way to each point, which would be most
// of a large benchmark's time, so a large setup on BN254 is summed from a table.
func newSRS(ccs constraint.ConstraintSystem) (powers, lagrange kzg.SRS, err error) {
	rows := int(ecc.NextPowerOfTwo(uint64(ccs.GetNbConstraints() + ccs.GetNbPublicVariables())))
	if rows < 1<<windowBits || ccs.Field().Cmp(fr.Modulus()) != 0 {
		return unsafekzg.NewSRS(ccs)
	}
	var tau fr.Element
	_, errRandom := tau.SetRandom()
	small, errSmall := kzg254.NewSRS(2, tau.BigInt(new(big.Int)))
	if err := cmp.Or(errRandom, errSmall); err != nil {
		return nil, nil, err
	}
	scalars, table := make([]fr.Element, rows+3), newTable(small.Vk.G1)
	fft.BuildExpTable(tau, scalars)
	powers = &kzg254.SRS{Pk: kzg254.ProvingKey{G1: table.times(scalars)}, Vk: small.Vk}

	// The Lagrange polynomials' values at tau are the inverse transform of its powers.
	scalars = scalars[:rows]
	fft.NewDomain(uint64(rows)).FFTInverse(scalars, fft.DIF)
	fft.BitReverse(scalars)
	return powers, &kzg254.SRS{Pk: kzg254.ProvingKey{G1: table.times(scalars)}, Vk: small.Vk}, nil
}

// table has a point's multiple for each digit in each window of a scalar.
type table [fr.Limbs * windowsAWord][]bn254.G1Affine

func newTable(unit bn254.G1Affine) *table {
	t, multiples := new(table), make([]bn254.G1Jac, 1<<windowBits+1)
	for window := range t {
		for digit := 1; digit < len(multiples); digit++ {
			multiples[digit].Set(&multiples[digit-1]).AddMixed(&unit)
		}
		t[window] = bn254.BatchJacobianToAffineG1(multiples)
		unit = t[window][1<<windowBits]
	}
	return t
}

// times returns the table's point times each scalar.
func (t *table) times(scalars []fr.Element) []bn254.G1Affine {
	points := make([]bn254.G1Affine, len(scalars))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for start := 0; start < len(scalars); start += pointsAtATime {
		workers.Go(func() error {
			part := scalars[start:min(start+pointsAtATime, len(scalars))]
			sums := make([]bn254.G1Jac, len(part))
			for i := range part {
				words := part[i].Bits()
				for window, multiples := range t {
					sums[i].AddMixed(&multiples[uint16(words[window/windowsAWord]>>(window%windowsAWord*windowBits))])
				}
			}
			copy(points[start:], bn254.BatchJacobianToAffineG1(sums))
			return nil
		})
	}
	_ = workers.Wait() // None can fail.
	return points
}
