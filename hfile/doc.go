// Package hfile reads and writes HFiles, the files in which HBase stores its tables.
//
// A [Reader] opens one file, of any version from 2.0 to 3.3, and an [Iterator] moves through its
// cells. They give what is stored, delete markers and old versions included. A [Writer] turns
// sorted cells into a version 3.3 file, a [Sorter] sorts cells for it, and [Rewrite] merges files.
//
// A Reader and a [Cache] are safe to share. An Iterator, a Merger, a Writer and a Sorter each
// belong to one goroutine, although they may use others internally.
//
// Checksums are always verified. Damage is reported as a [*CorruptError], and a valid file that
// this package cannot handle as an error that matches [errors.ErrUnsupported]. Errors of the
// underlying reader or writer are wrapped, so that [errors.Is] finds them.
package hfile
