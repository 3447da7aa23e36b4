package filter

import (
	"errors"
	"fmt"

	"github.com/gohfile/go-hfile/kv"
)

// An Op relates the bytes of a cell, on its left, to the operand of a Comparator.
type Op uint8

// The operators. Nothing passes NoOp.
const (
	Equal Op = iota
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
	NoOp
)

// passing says for each Op whether less, equal and greater bytes pass.
var passing = [...][3]bool{
	Equal:          {false, true, false},
	NotEqual:       {true, false, true},
	Less:           {true, false, false},
	LessOrEqual:    {true, true, false},
	Greater:        {false, false, true},
	GreaterOrEqual: {false, true, true},
	NoOp:           {},
}

// A Comparator is one of HBase's comparators, with its operand.
type Comparator interface {
	// comparison returns one for a single goroutine.
	comparison() (comparison, error)
}

type comparison struct {
	// compare returns -1, 0 or 1 as b is less than, equal to or greater than the operand.
	compare func(b []byte) (int, error)
	canFail bool
}

// A test is an Op and a Comparator at work. Its first error sticks, and then nothing passes.
type test struct {
	comparison
	passing [3]bool
	err     error
}

func newTest(op Op, c Comparator) (t test) {
	switch {
	case op > NoOp:
		t.err = fmt.Errorf("a filter has the unknown operator %d", op)
	case op == NoOp:
		t.comparison, t.err = Null{}.comparison()
	case c == nil:
		t.err = errors.New("a filter has no comparator")
	default:
		t.comparison, t.err = c.comparison()
		t.passing = passing[op]
	}
	return t
}

// passes tests b, which is a part of c.
func (t *test) passes(b []byte, c *kv.Cell) bool {
	if t.err != nil {
		return false
	}
	order, err := t.compare(b)
	if err != nil {
		t.err = fmt.Errorf("the filter cannot judge the cell %v: %w", c.Key, err)
		return false
	}
	return t.passing[order+1]
}

func (t *test) Done() bool { return t.err != nil }
func (t *test) Err() error { return t.err }

// A cellTest is the base of a Matcher that has a test.
type cellTest struct {
	Base
	test
}

func newCellTest(op Op, c Comparator) cellTest { return cellTest{test: newTest(op, c)} }

func (m *cellTest) Done() bool { return m.test.Done() }
