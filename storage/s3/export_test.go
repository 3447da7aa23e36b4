package s3

// Endpoint lets a test see where a request would go, before it sends one.
func (s *Store) Endpoint() string { return s.bucket.endpoint.String() }
