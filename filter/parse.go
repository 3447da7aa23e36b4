package filter

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/gohfile/go-hfile/kv"
)

// A SyntaxError says where and why the text of a filter is wrong.
type SyntaxError struct {
	Position int // in characters, from 1
	Err      error
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("filter, at position %d: %v", e.Position, e.Err)
}

func (e *SyntaxError) Unwrap() error { return e.Err }

// Parse reads HBase's filter language, such as
//
//	PrefixFilter('user') AND SKIP ValueFilter(!=, 'binary:0')
//
// In quoted text, a doubled quote is a quote and \xHH is a byte. An error is a [*SyntaxError].
func Parse(text string) (Filter, error) {
	p := parser{text: text}
	f := p.or()
	if p.skip(space); p.at < len(text) {
		p.expected("AND, OR or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return f, nil
}

const space = " \t\r\n"

// A parser keeps its first error, and from then on is at the end of the text.
type parser struct {
	text      string
	at, depth int
	err       error
}

func (p *parser) fail(at int, format string, args ...any) {
	if p.err == nil {
		p.err = &SyntaxError{Position: utf8.RuneCountInString(p.text[:at]) + 1, Err: fmt.Errorf(format, args...)}
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	found := "the end"
	if p.at < len(p.text) {
		found = kv.Quote([]byte(p.text[p.at : p.at+max(1, len(p.word()))]))
	}
	p.fail(p.at, "expected %s, found %s", what, found)
}

func (p *parser) skip(chars string) { p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], chars)) }

// word returns the text up to the next space or punctuation.
func (p *parser) word() string {
	rest := p.text[p.at:]
	if end := strings.IndexAny(rest, space+"(),'"); end >= 0 {
		return rest[:end]
	}
	return rest
}

func (p *parser) keyword(word string) bool {
	if p.skip(space); p.word() != word {
		return false
	}
	p.at += len(word)
	return true
}

func (p *parser) punctuation(c byte) bool {
	if p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *parser) or() Filter  { return parseList[Or](p, "OR", p.and) }
func (p *parser) and() Filter { return parseList[And](p, "AND", p.term) }

func parseList[L interface {
	~[]Filter
	Filter
}](p *parser, operator string, member func() Filter) Filter {
	members := L{member()}
	for p.keyword(operator) {
		members = append(members, member())
	}
	if len(members) == 1 {
		return members[0]
	}
	return members
}

func (p *parser) term() Filter {
	p.skip(space)
	if p.depth == MaxDepth {
		p.fail(p.at, "%w", errTooDeep)
		return nil
	}
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.keyword("SKIP"):
		return Skip{p.term()}
	case p.keyword("WHILE"):
		return While{p.term()}
	case p.punctuation('('):
		f := p.or()
		if !p.punctuation(')') {
			p.expected("AND, OR or )")
		}
		return f
	}
	return p.call()
}

func (p *parser) call() Filter {
	start, name := p.at, p.word()
	spelling, ok := spellings[name]
	if !ok {
		if name == "" || name == "AND" || name == "OR" {
			p.expected("a filter")
		} else {
			p.fail(start, "unknown filter %s: want one of %s", kv.Quote([]byte(name)), strings.Join(spelledNames(), ", "))
		}
		return nil
	}
	p.at += len(name)
	if p.skip(space); !p.punctuation('(') {
		p.expected("( after " + name)
	}
	f := spelling.read(arguments{p, name + spelling.usage})
	if p.skip(space + ","); !p.punctuation(')') {
		p.expected("the ) of " + name + spelling.usage)
	}
	if p.err == nil {
		if err := TraitsOf(f).Err; err != nil {
			p.fail(start, "%w", err)
		}
	}
	return f
}
