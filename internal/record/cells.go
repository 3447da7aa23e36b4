package record

// The fields of the record of one cell. The last two are optional.
const (
	CellRow = iota
	CellFamily
	CellQualifier
	CellTimestamp
	CellType
	CellValue
	CellSequenceID
	CellTags
)

// CellFields returns them, and with meta the last two as well.
func CellFields(meta bool) []Field {
	binary, text, long := Type{Kind: Binary}, Type{Kind: Text}, Type{Kind: Int, Bits: 64}
	fields := []Field{
		CellRow: {Name: "row", Type: binary}, CellFamily: {Name: "family", Type: binary, Repeats: true},
		CellQualifier: {Name: "qualifier", Type: binary, Repeats: true}, CellTimestamp: {Name: "timestamp", Type: long},
		CellType: {Name: "type", Type: text, Repeats: true}, CellValue: {Name: "value", Type: binary},
		CellSequenceID: {Name: "sequence_id", Type: long}, CellTags: {Name: "tags", Type: text, Repeats: true},
	}
	for i := range fields {
		fields[i].Required = true
	}
	if !meta {
		return fields[:CellSequenceID]
	}
	return fields
}
