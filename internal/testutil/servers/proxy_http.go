package servers

import (
	"io"
	"maps"
	"net/http"
	"time"
)

// An httpProxy keeps each request's Host, which its signature covers.
type httpProxy struct {
	*Proxy
	target    string
	transport *http.Transport
}

func (p *httpProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	faults, fate := p.admit()
	time.Sleep(faults.Latency)
	switch {
	case faults.Deny != nil && faults.Deny(r.Method, r.RequestURI):
		answerError(w, r, http.StatusForbidden, "AccessDenied")
		return
	case fate == refuse:
		answerError(w, r, http.StatusServiceUnavailable, "SlowDown")
		return
	case fate == cutRequest:
		panic(http.ErrAbortHandler)
	}
	forward := r.Clone(r.Context())
	forward.RequestURI, forward.URL.Scheme, forward.URL.Host = "", "http", p.target
	answer, err := p.transport.RoundTrip(forward)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	defer answer.Body.Close()
	if fate == loseAnswer {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.StatusCode)
	if fate == shortenAnswer {
		_, _ = io.CopyN(p.counting(w), answer.Body, answer.ContentLength/2)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	if _, err := io.Copy(p.counting(w), answer.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

func answerError(w http.ResponseWriter, r *http.Request, status int, code string) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.WriteHeader(status)
	_, _ = io.WriteString(w, "<Error><Code>"+code+"</Code><Message>By the proxy.</Message></Error>")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func (p *Proxy) counting(w io.Writer) io.Writer {
	return writerFunc(func(b []byte) (int, error) {
		p.countBytes(len(b))
		return w.Write(b)
	})
}
