package table

var IDOf = File.id
