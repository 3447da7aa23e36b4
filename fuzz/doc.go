// Package fuzz has a fuzz target for each parser of the project, but for that of HDFS's packets,
// which lies beside it in storage/hdfs. go test runs their seeds;
// fuzz/run fuzzes them all, and
//
//	go test ./fuzz -run '^$' -fuzz '^FuzzIndex$'
//
// fuzzes one. Targets for a part of a file put it in an otherwise valid file with right checksums, so
// that the fuzzer gets past those. Commit each finding under testdata/, along with its fix.
package fuzz
