// Package interop checks the project against real HBase. Its tests need Java 17 and Maven, and run with
//
//	go test -tags interop ./interop
package interop
