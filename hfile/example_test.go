package hfile_test

import (
	"bytes"
	"fmt"
	"log"

	"github.com/gohfile/go-hfile/block"
	"github.com/gohfile/go-hfile/hfile"
	"github.com/gohfile/go-hfile/kv"
)

func ExampleReader_Cells() {
	r, err := hfile.Open("../testdata/files/bulk-load.hfile", hfile.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for cell, err := range r.Cells(hfile.IterOptions{Start: []byte("row5"), Stop: []byte("row503")}) {
		if err != nil {
			log.Print(err)
			return
		}
		fmt.Printf("%s %s %q\n", cell.Row, cell.Qualifier, cell.Value)
	}
	// Output:
	// row502087 q0 "ember pine m"
	// row502087 q1 "ember"
	// row502087 q2 "delta birch grove cedar ke"
}

func ExampleIterator() {
	r, err := hfile.Open("../testdata/files/bulk-load.hfile", hfile.ReaderOptions{Cache: hfile.NewCache(64 << 20)})
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	it := r.NewIterator(hfile.IterOptions{})
	if it.SeekLT(kv.FirstOnRow([]byte("row5"))) {
		fmt.Printf("the last row before row5 is %s\n", it.Cell().Row)
	}
	if err := it.Close(); err != nil {
		log.Print(err)
	}
	// Output: the last row before row5 is row497057
}

func ExampleSorter() {
	sorter := hfile.NewSorter(kv.DefaultOrder)
	for _, row := range []string{"pear", "apple"} {
		key := kv.Key{Row: []byte(row), Family: []byte("f"), Qualifier: []byte("price"), Timestamp: 1, Type: kv.Put}
		if err := sorter.Add(&kv.Cell{Key: key, Value: []byte("3")}); err != nil {
			log.Fatal(err)
		}
	}

	fmt.Println(sorter.Len(), "cells; within 1 MiB:", sorter.MemorySize() < 1<<20)

	var file bytes.Buffer
	w, err := hfile.NewWriter(&file, hfile.WriterOptions{Compression: block.Zstd, Encoding: block.FastDiff, Tags: sorter.HasTags()})
	if err != nil {
		log.Fatal(err)
	}
	if err := sorter.AppendTo(w); err != nil {
		log.Fatal(err)
	}
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	r, err := hfile.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()), hfile.ReaderOptions{})
	if err != nil {
		log.Fatal(err)
	}
	first, _ := r.FirstKey()
	fmt.Println(r.Trailer().Cells, first)
	// Output:
	// 2 cells; within 1 MiB: true
	// 2 apple/f:price/1/Put
}
