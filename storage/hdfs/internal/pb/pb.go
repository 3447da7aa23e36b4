// Package pb holds the messages of HDFS that the store sends itself. To change one, edit hdfs.proto and run
// go generate, which needs protoc and protoc-gen-go.
package pb

//go:generate protoc -I ../../../.. --go_out=../../../.. --go_opt=paths=source_relative storage/hdfs/internal/pb/hdfs.proto
