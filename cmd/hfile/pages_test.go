package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	ht "github.com/gohfile/go-hfile/internal/testutil/hfiletest"
)

var repository, _ = filepath.Abs("../..")

// A docPage is the README, or a page in docs.
type docPage struct {
	name   string
	prose  string // without the blocks
	blocks []codeBlock
}

type codeBlock struct {
	kind, text string
	line       int
}

func readPage(t *testing.T, name string) docPage {
	p := docPage{name: name}
	var open *codeBlock
	for i, line := range strings.Split(strings.ReplaceAll(string(ht.ReadFile(t, filepath.Join(repository, name))), "\r\n", "\n"), "\n") {
		switch kind, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case isFence && open == nil:
			open = &codeBlock{kind: kind, line: i + 1}
		case isFence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			p.prose += line + "\n"
		}
	}
	return p
}

func readPages(t *testing.T) (pages []docPage) {
	for _, name := range append(findFiles(t, "docs/*.md"), "README.md") {
		pages = append(pages, readPage(t, name))
	}
	return pages
}

func findFiles(t *testing.T, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, err := fs.Glob(os.DirFS(repository), pattern)
		ht.Must(t, err)
		names = append(names, matches...)
	}
	if len(names) == 0 {
		t.Fatalf("nothing matches %q", patterns)
	}
	return names
}

// anchors are GitHub's for the headings.
func (p docPage) anchors() (anchors []string) {
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(p.prose, -1) {
		kept := regexp.MustCompile(`[^\pL\pN_ -]`).ReplaceAllString(strings.ToLower(m[1]), "")
		anchors = append(anchors, strings.ReplaceAll(kept, " ", "-"))
	}
	return anchors
}

var inlineCode = regexp.MustCompile("`[^`]+`")

func TestLinks(t *testing.T) {
	inReadme := map[string]bool{}
	for _, name := range findFiles(t, "*.md", "*/*.md") {
		prose := inlineCode.ReplaceAllString(readPage(t, name).prose, "")
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := name
			if m[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(name), m[1]))
			}
			inReadme[target] = inReadme[target] || name == "README.md"
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || m[2] != "" && !slices.Contains(readPage(t, target).anchors(), m[2]) {
				t.Errorf("%s: the link %s leads nowhere", name, m[0][1:])
			}
		}
	}
	for _, name := range findFiles(t, "docs/*.md") {
		if !inReadme[name] {
			t.Errorf("the README has no link to %s", name)
		}
	}
}

func TestFlagsInPagesExist(t *testing.T) {
	help := succeed(t, "--help")
	for _, verb := range new(app).newRoot().Commands() {
		help += verb.Flags().FlagUsages()
	}
	for _, p := range readPages(t) {
		for _, code := range regexp.MustCompile("`(--|hfile )[^`]+`").FindAllString(p.prose, -1) {
			for _, flag := range regexp.MustCompile(`--[a-z][-\w]*`).FindAllString(code, -1) {
				if !regexp.MustCompile(flag + `[ \[]`).MatchString(help) {
					t.Errorf("%s: no verb has %s", p.name, flag)
				}
			}
		}
	}
}

// publicNames returns the names that each package declares, fields and methods too.
func publicNames(t *testing.T) map[string]map[string]bool {
	names := map[string]map[string]bool{}
	for _, name := range findFiles(t, "*/*.go", "*/*/*.go") {
		if strings.Contains(name, "internal/") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(repository, name), nil, parser.SkipObjectResolution)
		ht.Must(t, err)
		if names[file.Name.Name] == nil {
			names[file.Name.Name] = map[string]bool{}
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			if id, ok := node.(*ast.Ident); ok {
				names[file.Name.Name][id.Name] = true
			}
			_, isBody := node.(*ast.BlockStmt)
			return !isBody
		})
	}
	return names
}

func TestGoInPagesExists(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var examples string
	for _, name := range findFiles(t, "*/*example*_test.go", "*/*/*example*_test.go") {
		examples += squeeze(string(ht.ReadFile(t, filepath.Join(repository, name))))
	}
	names := publicNames(t)
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if b.kind == "go" && !strings.Contains(examples, squeeze(b.text)) {
				t.Errorf("%s:%d: the code is not part of a compiled example", p.name, b.line)
			}
		}
		for _, m := range regexp.MustCompile("[`*]([a-z][a-z0-9]*)((?:\\.[A-Z][a-z]\\w*)+)").FindAllStringSubmatch(p.prose, -1) {
			for name := range strings.SplitSeq(m[2][1:], ".") {
				if names[m[1]] != nil && !names[m[1]][name] {
					t.Errorf("%s: there is no %s%s", p.name, m[1], m[2])
				}
			}
		}
	}
}
