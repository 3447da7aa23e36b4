package main

import (
	"context"
	"os"

	"github.com/gohfile/go-hfile/storage"
)

// Every path that a subcommand reads goes through locateInput or declareInputs, and every one that it writes
// through locateOutput, so that the app's Guard sees them all.

func (a *app) locateInput(ctx context.Context, text string) (storage.Path, error) {
	p, err := a.locate(ctx, text)
	if err != nil {
		return p, err
	}
	return p, a.guard.AddInputs(p.String())
}

// declareInputs is for inputs that are opened only after the output has been created.
func (a *app) declareInputs(ctx context.Context, texts []string) error {
	for _, text := range texts {
		if _, err := a.locateInput(ctx, text); err != nil {
			return err
		}
	}
	return nil
}

// declareStdin protects the file that stdin is redirected from, if any.
func (a *app) declareStdin() error {
	file, isFile := a.stdin.(*os.File)
	if !isFile {
		return nil
	}
	return a.guard.AddInputs(file.Name())
}

// The kinds of output file.
type outputKind uint8

const (
	// A plaintextOutput shows cells or row keys, and so is private if the command has a master key.
	plaintextOutput outputKind = iota
	// An hfileOutput is encrypted if the command has a master key.
	hfileOutput
)

func (a *app) locateOutput(ctx context.Context, text string, kind outputKind) (storage.Path, error) {
	p, err := a.locate(ctx, text)
	if err != nil {
		return p, err
	}
	if kind == plaintextOutput && a.access.key != nil {
		p = p.Private()
	}
	return p, a.guard.AddOutput(p.String())
}

// locateOutputFile is locateOutput for one file. Directories are checked against HBase's roots when they are created.
func (a *app) locateOutputFile(ctx context.Context, text string, kind outputKind) (storage.Path, error) {
	if namesDir(text) {
		return storage.Path{}, usagef("%s names a directory, but the output is one file", text)
	}
	p, err := a.locateOutput(ctx, text, kind)
	if err != nil {
		return p, err
	}
	return p, storage.CheckOutsideRoot(ctx, p)
}

func (a *app) createFile(ctx context.Context, text string, kind outputKind, replace bool) (storage.PendingFile, error) {
	p, err := a.locateOutputFile(ctx, text, kind)
	if err != nil {
		return nil, err
	}
	return p.CreateFile(ctx, replace)
}
