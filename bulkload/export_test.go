package bulkload

// CutSmallRegionsToo lets small inputs take the way of large ones.
func CutSmallRegionsToo() (restore func()) {
	old := leastPiece
	leastPiece = 1
	return func() { leastPiece = old }
}
