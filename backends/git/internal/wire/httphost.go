package wire

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/http/httpproxy"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/base/wait"
	"github.com/wikisync/wikisync/internal/store/gitconfig"
)

// httpHost is all that belongs to one HTTP host: connections, headers and credentials.
type httpHost struct {
	transport   *http.Transport
	header      http.Header
	credentials *credentials
	cookieFile  string
	sentCookies []*http.Cookie
	// named: the user gave this host, rather than a redirect.
	named bool
}

func newHTTPHost(base *url.URL, addr Address, opts Options, named bool) (*httpHost, error) {
	target := *base
	if named && addr.user != "" {
		target.User = url.User(addr.user)
	}
	config := opts.Config.ForURL(&target)
	// Reading a bundle of authorities takes milliseconds, and without TLS none is needed.
	choose := proxy(config)
	var trust *tls.Config
	if via, _ := choose(&http.Request{URL: base}); base.Scheme == "https" || via != nil { // the first request reports a bad proxy
		var err error
		if trust, err = tlsConfig(config); err != nil {
			return nil, err
		}
	}
	s := &httpHost{
		transport: &http.Transport{Proxy: choose, DialContext: wait.Dialer.DialContext, TLSClientConfig: trust, IdleConnTimeout: 90 * time.Second,
			// A dial outlives the request that began it, so it needs a limit of its own.
			TLSHandshakeTimeout: 2 * opts.Timeout, ReadBufferSize: 1 << 16},
		// Some hosts serve Git only to agents whose name starts this way.
		header:      http.Header{"User-Agent": {"git/2.0 (wikisync)"}},
		credentials: newCredentials(base, addr, opts, config, named),
		cookieFile:  gitconfig.ExpandHome(config.Get("http.cookieFile")),
		named:       named,
	}
	if !named {
		return s, nil
	}
	for _, line := range listed(config, "http.extraHeader") {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return s, fault.New(fault.Usage, "a value of http.extraHeader is malformed").WithHint(`write it as "Name: value"`)
		}
		s.header.Add(name, strings.TrimSpace(value))
	}
	return s, nil
}

// listed returns the values of a key that an empty value resets.
func listed(config *gitconfig.Config, key string) []string {
	var values []string
	for _, value := range config.All(key) {
		if values = append(values, value); value == "" {
			values = nil
		}
	}
	return values
}

// redact hides our secrets in words of the server's that may echo them.
func (s *httpHost) redact(text string) string {
	secrets := s.credentials.current.secrets()
	for _, cookie := range s.sentCookies {
		secrets = append(secrets, cookie.Value)
	}
	for name, values := range s.header {
		if name != "User-Agent" {
			for _, value := range values {
				secrets = append(secrets, value[strings.LastIndexByte(value, ' ')+1:])
			}
		}
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

func proxy(config *gitconfig.Config) func(*http.Request) (*url.URL, error) {
	settings := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	settings.HTTPProxy, settings.HTTPSProxy = cmp.Or(settings.HTTPProxy, all), cmp.Or(settings.HTTPSProxy, all)
	if len(config.All("http.proxy")) > 0 {
		settings.HTTPProxy, settings.HTTPSProxy = config.Get("http.proxy"), config.Get("http.proxy")
	}
	choose := settings.ProxyFunc()
	return func(req *http.Request) (*url.URL, error) { return choose(req.URL) }
}

func tlsConfig(config *gitconfig.Config) (*tls.Config, error) {
	file := func(variable, key string) string {
		return gitconfig.ExpandHome(cmp.Or(os.Getenv(variable), config.Get(key)))
	}
	trust := &tls.Config{}
	if authority := file("GIT_SSL_CAINFO", "http.sslCAInfo"); authority != "" {
		trust.RootCAs = x509.NewCertPool()
		if data, err := os.ReadFile(authority); err != nil || !trust.RootCAs.AppendCertsFromPEM(data) {
			return nil, fault.New(fault.Usage, "cannot read a certificate from %s", authority).
				WithHint("point http.sslCAInfo or GIT_SSL_CAINFO at a PEM file")
		}
	}
	if dir := file("GIT_SSL_CAPATH", "http.sslCAPath"); dir != "" {
		if err := trustFolder(trust, dir); err != nil {
			return nil, err
		}
	}
	if certificate := file("GIT_SSL_CERT", "http.sslCert"); certificate != "" {
		pair, err := tls.LoadX509KeyPair(certificate, cmp.Or(file("GIT_SSL_KEY", "http.sslKey"), certificate))
		if err != nil {
			return nil, fault.New(fault.Auth, "cannot use the client certificate %s: %w", certificate, err).
				WithHint("point http.sslCert and http.sslKey at PEM files without a passphrase")
		}
		trust.Certificates = []tls.Certificate{pair}
	}
	return trust, nil
}

// trustFolder adds to the authorities that are trusted already, as curl does.
func trustFolder(trust *tls.Config, dir string) error {
	if trust.RootCAs == nil {
		system, _ := x509.SystemCertPool()
		trust.RootCAs = cmp.Or(system, x509.NewCertPool())
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return fault.New(fault.Usage, "cannot read the certificates in %s: %w", dir, err).
			WithHint("point http.sslCAPath or GIT_SSL_CAPATH at a folder of PEM files")
	}
	for _, file := range files {
		data, _ := os.ReadFile(filepath.Join(dir, file.Name())) // such a folder holds other things too
		trust.RootCAs.AppendCertsFromPEM(data)
	}
	return nil
}
