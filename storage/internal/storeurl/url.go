// Package storeurl parses the URLs of remote stores.
package storeurl

import (
	"path"
	"strings"
)

// A URL is scheme://authority/path. As in Hadoop, its path is literal: %, ? and # have no special meaning.
type URL struct {
	Scheme, Authority string
	// Path is cleaned, and has no leading or trailing slash.
	Path string
}

// Parse splits text, or returns false if it is a local path.
func Parse(text string) (_ URL, isURL bool) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || !isScheme(scheme) {
		return URL{}, false
	}
	authority, name, _ := strings.Cut(rest, "/")
	return URL{Scheme: scheme, Authority: authority, Path: path.Clean("/" + name)[1:]}, true
}

// isScheme requires two characters, since one is a Windows drive letter.
func isScheme(text string) bool {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return len(text) >= 2 && strings.Contains(letters, text[:1]) && strings.Trim(text, letters+"0123456789_+.-") == ""
}

// Origin returns scheme://authority.
func (u URL) Origin() string { return u.Scheme + "://" + u.Authority }
