// Package kv defines HBase's cell, the order of cells, their tags, and the escapes that show
// their bytes as text.
package kv

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limits on the parts of a cell, in bytes.
const (
	MaxRowLen    = math.MaxInt16
	MaxFamilyLen = math.MaxInt8
	// MaxTagsLen bounds all tags of a cell together. The format has room for twice as much, but
	// HBase reads the length as a signed number.
	MaxTagsLen = math.MaxInt16
)

// LatestTimestamp is the highest timestamp, and so the first in a column.
const LatestTimestamp = math.MaxInt64

// Type tells a value from the four delete markers. The numbers are HBase's.
type Type uint8

// The types of cells.
const (
	Put                 Type = 4
	Delete              Type = 8  // masks one version of a column
	DeleteFamilyVersion Type = 10 // masks one version of every column
	DeleteColumn        Type = 12 // masks a column up to a timestamp
	DeleteFamily        Type = 14 // masks every column up to a timestamp

	// Maximum sorts before the other types at one timestamp, and Minimum after them. They occur
	// in search keys and index keys, never in a cell.
	Minimum Type = 0
	Maximum Type = 255
)

var typeNames = [256]string{
	Minimum: "Minimum", Put: "Put", Delete: "Delete", DeleteFamilyVersion: "DeleteFamilyVersion",
	DeleteColumn: "DeleteColumn", DeleteFamily: "DeleteFamily", Maximum: "Maximum",
}

// Valid reports whether a stored cell can have this type.
func (t Type) Valid() bool {
	const stored = 1<<Put | 1<<Delete | 1<<DeleteFamilyVersion | 1<<DeleteColumn | 1<<DeleteFamily
	return uint64(stored)>>t&1 != 0
}

// DeletesFamily reports whether t is a marker that applies to every column of its row.
func (t Type) DeletesFamily() bool { return t == DeleteFamily || t == DeleteFamilyVersion }

// String returns HBase's name for the type.
func (t Type) String() string {
	if name := typeNames[t]; name != "" {
		return name
	}
	return "Type(" + strconv.Itoa(int(t)) + ")"
}

// ParseType returns the cell type of that name, in any letter case.
func ParseType(name string) (Type, error) {
	for t := Put; t <= DeleteFamily; t++ {
		if t.Valid() && strings.EqualFold(name, typeNames[t]) {
			return t, nil
		}
	}
	return 0, fmt.Errorf("unknown cell type %s: want Put, Delete, DeleteColumn, DeleteFamily or DeleteFamilyVersion",
		Quote([]byte(name)))
}

// A Cell is one version of one column, or a delete marker.
type Cell struct {
	Key
	Value []byte
	Tags  Tags
	// SequenceID orders cells with equal keys: the highest was written last, and wins.
	SequenceID int64
}

// Clone returns a copy that shares no memory with c.
func (c *Cell) Clone() Cell {
	clone, _ := c.CloneInto(make([]byte, 0, c.DataLen()))
	return clone
}

// DataLen returns the number of bytes that the slices of c hold.
func (c *Cell) DataLen() int {
	return len(c.Row) + len(c.Family) + len(c.Qualifier) + len(c.Value) + len(c.Tags)
}

// CloneInto is like Clone, but appends the copy's bytes to buf and returns the longer buf.
func (c *Cell) CloneInto(buf []byte) (Cell, []byte) {
	clone := *c
	clone.Row, buf = keep(buf, c.Row)
	clone.Family, buf = keep(buf, c.Family)
	clone.Qualifier, buf = keep(buf, c.Qualifier)
	clone.Value, buf = keep(buf, c.Value)
	clone.Tags, buf = keep(buf, c.Tags)
	return clone, buf
}

func keep(buf, part []byte) (kept, longer []byte) {
	buf = append(buf, part...)
	return buf[len(buf)-len(part) : len(buf) : len(buf)], buf
}

// Validate reports why HBase could not store c, or returns nil.
func (c *Cell) Validate() error {
	if len(c.Row) <= MaxRowLen && len(c.Family) <= MaxFamilyLen && len(c.Tags) == 0 && c.SequenceID >= 0 && c.Type.Valid() {
		return nil
	}
	return c.explainInvalid()
}

func (c *Cell) explainInvalid() error {
	switch {
	case len(c.Row) > MaxRowLen:
		return fmt.Errorf("cell %v has a row of %d bytes; the limit is %d", c.Key, len(c.Row), MaxRowLen)
	case len(c.Family) > MaxFamilyLen:
		return fmt.Errorf("cell %v has a family of %d bytes; the limit is %d", c.Key, len(c.Family), MaxFamilyLen)
	case len(c.Tags) > MaxTagsLen:
		return fmt.Errorf("cell %v has %d bytes of tags; the limit is %d", c.Key, len(c.Tags), MaxTagsLen)
	case !c.Tags.Valid():
		return fmt.Errorf("cell %v has malformed tags", c.Key)
	case !c.Type.Valid():
		return fmt.Errorf("cell %v is neither a Put nor a delete marker", c.Key)
	case c.SequenceID < 0:
		return fmt.Errorf("cell %v has the negative sequence id %d", c.Key, c.SequenceID)
	}
	return nil
}
