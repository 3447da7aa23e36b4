package table

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/kv"
)

// Every name that a file supplies is held against these before it becomes part of a path. None admits
// a separator or a leading dot, so none can lead outside the root.
const (
	wordChars     = `_\p{L}\p{Nl}\p{M}\p{Nd}`
	namespaceText = `[` + wordChars + `]+`
	qualifierText = `[` + wordChars + `][-.` + wordChars + `]*`
	// An HFile may be marked as bulk-loaded, as MOB deletes, or with the region that wrote a MOB file.
	hfileText = `[0-9a-f]+(?:_SeqId_[0-9]+_|_del|_[0-9a-f]+)?`
)

var (
	namespacePattern = regexp.MustCompile(`^` + namespaceText + `$`)
	qualifierPattern = regexp.MustCompile(`^` + qualifierText + `$`) // also for snapshots
	hfilePattern     = regexp.MustCompile(`^` + hfileText + `$`)
	// The groups are the namespace, table and region of a link, the HFile, and the parent of a reference.
	storeFilePattern = regexp.MustCompile(
		`^(?:(?:(` + namespaceText + `)=)?(` + qualifierText + `)=([0-9a-f]+)-)?(` + hfileText + `)(?:\.([0-9a-f]+))?$`)
)

const (
	defaultNamespace = "default"
	metaTable        = "hbase:meta"
)

// fullName adds the default namespace to a table name without one, and says whether it is valid.
func fullName(name string) (_ string, ok bool) {
	namespace, qualifier, found := strings.Cut(name, ":")
	if !found {
		namespace, qualifier = defaultNamespace, name
	}
	return namespace + ":" + qualifier, namespacePattern.MatchString(namespace) && qualifierPattern.MatchString(qualifier)
}

func tableDir(fullName string) string {
	return path.Join(dataDir, strings.Replace(fullName, ":", "/", 1))
}

func isHex(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool { return (c < '0' || c > '9') && (c < 'a' || c > 'f') })
}

func isFamilyName(name string) bool {
	return name != "" && !isHidden(name) && name != editsDir && utf8.ValidString(name) &&
		!strings.ContainsFunc(name, func(c rune) bool { return c < ' ' || c == 0x7F || strings.ContainsRune(`:/\`, c) })
}

func quote(name string) string { return kv.Quote([]byte(name)) }

// A fileKind is what the name of a store file says about it.
type fileKind uint8

const (
	plainFile fileKind = iota
	linkFile
	referenceFile // to a plain file or to a link
)

// parseFileName finds where the name of a file in that store leads.
func parseFileName(store Target, name string) (File, fileKind, error) {
	f := File{Name: name, Target: store}
	if isHex(name) { // nearly all are
		f.Target.Name = name
		return f, plainFile, nil
	}
	m := storeFilePattern.FindStringSubmatch(name)
	if m == nil {
		return f, 0, fmt.Errorf("%s is not the name of an HFile, a link or a reference", quote(name))
	}
	namespace, table, region, parent := m[1], m[2], m[3], m[5]
	f.Target.Name, f.Target.Region = m[4], cmp.Or(region, parent, store.Region)
	kind := plainFile
	if table != "" {
		f.Target.Table, kind = cmp.Or(namespace, defaultNamespace)+":"+table, linkFile
	}
	if parent != "" {
		kind = referenceFile
	}
	return f, kind, nil
}
