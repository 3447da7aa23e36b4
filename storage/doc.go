// Package storage is where files are kept. A Source lists and opens them. A Store also writes them, so
// that they appear only when complete. A Path names one file or directory in a Store.
//
// The local disk is here; packages hdfs and s3 have the remote stores.
package storage
