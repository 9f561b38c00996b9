package store

import "iter"

// Collect returns all that a scan yields, or its first error.
func Collect[T any](scan iter.Seq2[T, error]) ([]T, error) {
	var all []T
	for value, err := range scan {
		if err != nil {
			return nil, err
		}
		all = append(all, value)
	}
	return all, nil
}
