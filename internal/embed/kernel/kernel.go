// Package kernel holds the arithmetic of a transformer's forward pass.
//
// Activations are kept in panels: one row per feature, with the values of Lanes tokens side by side.
// A product then reads each weight as a scalar, wherever it lies, so weights are used straight from
// the mapped file. Lanes never mix, so a token's result does not depend on its neighbours in a panel.
package kernel

// Lanes is the number of tokens in a panel.
const Lanes = 16

// tileRows is how many rows of a product the assembly keeps in registers.
const tileRows = 6

// Matrix views Data so that element (r, c) is Data[r*RowStep+c*ColStep].
type Matrix struct {
	Data             []float32
	Rows, Cols       int
	RowStep, ColStep int
}

// Mul sets the panel dst to a times the panel src, plus bias[r] on row r unless bias is nil.
func Mul(dst []float32, a Matrix, src, bias []float32) {
	if !accelerated || a.Rows < tileRows {
		mulGo(dst, a, src, bias)
		return
	}
	// The assembly checks no bounds.
	_, _, _ = dst[a.Rows*Lanes-1], src[a.Cols*Lanes-1], a.Data[(a.Rows-1)*a.RowStep+(a.Cols-1)*a.ColStep]
	var zero [tileRows]float32
	for next := 0; next < a.Rows; next += tileRows {
		r := min(next, a.Rows-tileRows) // A ragged last tile repeats some rows.
		start := &zero
		if bias != nil {
			start = (*[tileRows]float32)(bias[r:])
		}
		tile(&dst[r*Lanes], &a.Data[r*a.RowStep], &src[0], start, a.Cols, a.RowStep, a.ColStep)
	}
}

func mulGo(dst []float32, a Matrix, src, bias []float32) {
	for r := range a.Rows {
		var start float32
		if bias != nil {
			start = bias[r]
		}
		// Eight sums at a time fit in registers.
		for lane := 0; lane < Lanes; lane += 8 {
			s0, s1, s2, s3, s4, s5, s6, s7 := start, start, start, start, start, start, start, start
			for c := range a.Cols {
				w, x := a.Data[r*a.RowStep+c*a.ColStep], (*[8]float32)(src[c*Lanes+lane:])
				s0, s1, s2, s3 = s0+w*x[0], s1+w*x[1], s2+w*x[2], s3+w*x[3]
				s4, s5, s6, s7 = s4+w*x[4], s5+w*x[5], s6+w*x[6], s7+w*x[7]
			}
			*(*[8]float32)(dst[r*Lanes+lane:]) = [8]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		}
	}
}
