package coding

import "fmt"

// firstColumnNumber is the lowest that Phoenix gives to a user's column.
const firstColumnNumber = 11

// NumberedQualifier returns the qualifier of Phoenix's column with that number, under COLUMN_ENCODED_BYTES=size.
func NumberedQualifier(number int64, size int) (string, error) {
	if size == 0 || number < 0 || number >= 1<<min(31, 8*size) {
		return "", fmt.Errorf("the column number %d does not fit a qualifier of %d bytes", number, size)
	}
	if number < firstColumnNumber {
		size = 4
	} else if size < 3 {
		number ^= 0x80 << (8 * (size - 1))
	}
	return string([]byte{byte(number >> 24), byte(number >> 16), byte(number >> 8), byte(number)}[4-size:]), nil
}

// QualifierNumber reverses NumberedQualifier.
func QualifierNumber(qualifier string, size int) (number int64, ok bool) {
	if len(qualifier) != size {
		return 0, false
	}
	for _, c := range []byte(qualifier) {
		number = number<<8 | int64(c)
	}
	if len(qualifier) < 3 {
		number ^= 0x80 << (8 * (len(qualifier) - 1))
	}
	back, err := NumberedQualifier(number, size)
	return number, err == nil && back == qualifier
}
