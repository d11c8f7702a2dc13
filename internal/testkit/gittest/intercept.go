package gittest

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

// Interceptor answers a request in the server's place; next is the real Git.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// IsPush reports whether a request carries a push.
func IsPush(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/git-receive-pack")
}

// OnPush applies f to pushes only.
func OnPush(f Interceptor) Interceptor { return when(IsPush, f) }

// Once applies f to the first request that reaches it.
func Once(f Interceptor) Interceptor {
	var used atomic.Bool
	return when(func(*http.Request) bool { return !used.Swap(true) }, f)
}

func when(applies func(*http.Request) bool, f Interceptor) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if applies(r) {
			f(w, r, next)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// Status answers with that status and no body, without asking Git.
func Status(code int) Interceptor {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(code)
	}
}

// Hang stays silent until the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body)
	<-r.Context().Done()
}

// LoseReply lets Git carry the request out, then drops the connection.
func LoseReply(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}
