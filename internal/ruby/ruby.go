// Package ruby quotes names for HBase's shell, which is Ruby.
package ruby

import (
	"strings"

	"github.com/gohfile/go-hfile/kv"
)

// String quotes any bytes so that none of them can be taken for code.
func String(text string) string {
	if escaped := kv.Escape([]byte(text)); escaped != text || strings.Contains(text, "'") {
		return `"` + strings.NewReplacer(`"`, `\x22`, "#", `\x23`).Replace(escaped) + `"`
	}
	return "'" + text + "'"
}
