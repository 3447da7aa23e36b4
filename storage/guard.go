package storage

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gohfile/go-hfile/storage/internal/storeurl"
)

// ErrUnsafeOutput means that writing an output could damage an input, another output or an HBase root directory.
var ErrUnsafeOutput = errors.New("unsafe output path")

// A Guard keeps the outputs of a job apart from its inputs and from each other: none may be, contain or lie
// inside another, also through symbolic links. Locations are local paths or URLs as Source.Locate returns
// them, and may be added in any order. The zero Guard is ready to use, and is safe for concurrent use.
type Guard struct {
	mu              sync.Mutex
	inputs, outputs []*location
}

// AddInputs records files or directories that the job reads.
func (g *Guard) AddInputs(locations ...string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, text := range locations {
		input := &location{text: text}
		for _, output := range g.outputs {
			if err := checkDisjoint(output, input, "the input"); err != nil {
				return err
			}
		}
		g.inputs = append(g.inputs, input)
	}
	return nil
}

// AddOutput records a file or directory that the job writes.
func (g *Guard) AddOutput(text string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	output := &location{text: text}
	for _, input := range g.inputs {
		if err := checkDisjoint(output, input, "the input"); err != nil {
			return err
		}
	}
	for _, other := range g.outputs {
		if err := checkDisjoint(output, other, "another output,"); err != nil {
			return err
		}
	}
	g.outputs = append(g.outputs, output)
	return nil
}

func checkDisjoint(output, other *location, role string) error {
	if err := errors.Join(output.resolve(), other.resolve()); err != nil {
		return err
	}
	var relation string
	switch inside, contains := other.contains(output), output.contains(other); {
	case inside && contains:
		relation = "is"
	case inside:
		relation = "lies inside"
	case contains:
		relation = "contains"
	default:
		return nil
	}
	return fmt.Errorf("%w: %s %s %s %s; choose a path outside it", ErrUnsafeOutput, output.text, relation, role, other.text)
}

// SameLocation reports whether two local paths or URLs are known to name the same file or directory.
func SameLocation(a, b string) bool {
	first, second := &location{text: a}, &location{text: b}
	if first.resolve() != nil || second.resolve() != nil || first.authority != second.authority {
		return false
	}
	return first.contains(second) && second.contains(first)
}

// A location is a local path or a URL, in a form that can be compared.
type location struct {
	text string

	// The other fields are set by resolve.
	scheme, authority string // empty for the local disk
	// paths are absolute, and end in a slash. A local symbolic link has two: that of its target, and its own.
	paths []string
	info  fs.FileInfo // of a local file that exists
}

func (l *location) resolve() error {
	if l.paths != nil {
		return nil
	}
	if url, isURL := storeurl.Parse(l.text); isURL {
		l.scheme = strings.Replace(strings.ToLower(url.Scheme), "s3a", "s3", 1)
		l.authority = strings.TrimSuffix(strings.ToLower(url.Authority), ":8020") // the NameNode's default port
		l.addPath("/" + url.Path)
		return nil
	}
	target, err := resolveLocal(l.text)
	if err != nil {
		return err
	}
	l.addPath(target)
	l.info, _ = os.Stat(target)
	if own, err := os.Lstat(l.text); err == nil && own.Mode()&fs.ModeSymlink != 0 {
		parent, err := resolveLocal(parentOf(l.text))
		if err != nil {
			return err
		}
		l.addPath(filepath.Join(parent, own.Name()))
	}
	return nil
}

func (l *location) addPath(absolute string) {
	l.paths = append(l.paths, strings.TrimSuffix(filepath.ToSlash(absolute), "/")+"/")
}

// contains reports whether other is l or lies below it. An empty authority, as in hdfs:///, may be any.
func (l *location) contains(other *location) bool {
	if l.scheme != other.scheme || l.authority != other.authority && l.authority != "" && other.authority != "" {
		return false
	}
	for _, inner := range other.paths {
		if strings.HasPrefix(inner, l.paths[0]) || l.isAncestorOf(inner) {
			return true
		}
	}
	return false
}

// isAncestorOf compares by file identity, which also sees through hard links, bind mounts and file systems
// that ignore letter case. A path counts as its own ancestor.
func (l *location) isAncestorOf(localPath string) bool {
	if l.info == nil {
		return false
	}
	for dir := filepath.Clean(localPath); !isSameFile(l.info, dir); dir = filepath.Dir(dir) {
		if !l.info.IsDir() || dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}
