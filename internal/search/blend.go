package search

import (
	"cmp"
	"math"
)

// Candidates is how many hits are worth reranking, unless more are wanted.
const Candidates = 20

const (
	rerankShare = 0.3
	logitScale  = 4 // a cross-encoder's logits span about -12 to 12, and the plain logistic would flatten most of that
)

// Blend combines a hit's score with a cross-encoder's logit for it. The result is again from 0 to 1.
func Blend(score float64, logit float32) float64 {
	return (1-rerankShare)*score + rerankShare/(1+math.Exp(-float64(logit)/logitScale))
}

// BestFirst orders hits as Search does.
func BestFirst(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.ID, a.ID)) }
