package longconn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/base/wait"
)

const (
	// The time between attempts doubles from firstGap to lastGap, until a connection has lasted for steady.
	firstGap, lastGap = time.Second, time.Hour
	steady            = time.Minute
	// A connection that is silent for two pings and grace is dead.
	grace    = 5 * time.Second
	maxFrame = 1 << 20
)

// settings are Feishu's wishes, in seconds. They come with the address, and may come again with a pong.
type settings struct {
	PingInterval int
	// ReconnectNonce spreads the clients that lost their connections together.
	ReconnectNonce int
}

func seconds(n int) time.Duration { return time.Duration(min(max(n, 0), 3600)) * time.Second }

func (s settings) pingEvery() time.Duration { return cmp.Or(seconds(s.PingInterval), 2*time.Minute) }

// run connects until ctx ends.
func (c *connection) run(ctx context.Context, app feishuauth.App) {
	for gap := firstGap; ; gap = min(2*gap, lastGap) {
		began, spread := time.Now(), time.Duration(0)
		if s, err := dial(ctx, app); err != nil {
			c.setState(fmt.Errorf("no connection: %.200q", strings.ReplaceAll(err.Error(), app.Secret, "[secret]")))
		} else {
			c.setState(nil)
			s.serve(ctx, c.deliver)
			if c.setState(errDropped); time.Since(began) >= steady {
				gap = firstGap
			}
			spread = rand.N(seconds(s.settings.Load().ReconnectNonce) + 1) //nolint:gosec // no secret
		}
		if wait.For(ctx, max(gap-time.Since(began), spread)) != nil {
			return
		}
	}
}

// socket is one connection, from its handshake until it breaks.
type socket struct {
	conn     *websocket.Conn
	service  uint64
	settings atomic.Pointer[settings]
	writing  sync.Mutex
}

func dial(ctx context.Context, app feishuauth.App) (*socket, error) {
	transport := feishuauth.NewTransport()
	defer transport.CloseIdleConnections()
	address, wishes, err := askAddress(ctx, transport, app)
	if err != nil {
		return nil, err
	}
	dialer := websocket.Dialer{Proxy: transport.Proxy, NetDialContext: feishuauth.Dial, HandshakeTimeout: app.Timeout}
	conn, response, err := dialer.DialContext(ctx, address.String(), nil) //nolint:bodyclose // the dialer has read it
	if err != nil && response != nil {
		err = fmt.Errorf("%s: %s", cmp.Or(response.Header.Get("Handshake-Status"), response.Status), cmp.Or(response.Header.Get("Handshake-Msg"), "refused"))
	}
	if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxFrame)
	s := &socket{conn: conn}
	s.service, _ = strconv.ParseUint(address.Query().Get("service_id"), 10, 31)
	s.settings.Store(&wishes)
	return s, nil
}

// askAddress returns an address that is good for one connection.
func askAddress(ctx context.Context, transport http.RoundTripper, app feishuauth.App) (*url.URL, settings, error) {
	body, _ := json.Marshal(struct{ AppID, AppSecret string }{app.ID, app.Secret}) //nolint:gosec // the secret is what is asked for
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimRight(app.API, "/")+"/callback/ws/endpoint", bytes.NewReader(body))
	if err != nil {
		return nil, settings{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", larkcore.UserAgent(""))
	client := http.Client{
		Transport: transport, Timeout: app.Timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // the request holds the secret
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, settings{}, err
	}
	defer response.Body.Close()
	var reply struct {
		Code int
		Msg  string
		Data struct {
			URL          string
			ClientConfig settings
		}
	}
	_ = json.NewDecoder(io.LimitReader(response.Body, maxFrame)).Decode(&reply) // then there is no address
	address, err := url.Parse(reply.Data.URL)
	if response.StatusCode != http.StatusOK || reply.Code != 0 || err != nil || address.Host == "" {
		return nil, settings{}, fmt.Errorf("%d: %s", cmp.Or(reply.Code, response.StatusCode), cmp.Or(reply.Msg, "no address was given"))
	}
	return address, reply.Data.ClientConfig, nil
}

// serve delivers events until the connection breaks or ctx ends.
func (s *socket) serve(ctx context.Context, deliver func(Event)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = s.conn.Close() })
	go func() {
		for s.send(ping(s.service)); wait.For(ctx, s.settings.Load().pingEvery()) == nil; {
			s.send(ping(s.service))
		}
	}()
	for parts := (unfinished{}); ; {
		_ = s.conn.SetReadDeadline(time.Now().Add(2*s.settings.Load().pingEvery() + grace))
		_, message, err := s.conn.ReadMessage()
		if err != nil {
			return
		}
		switch f, err := parseFrame(message); {
		case err != nil: // events are only hints
		case f.headers["type"] == "pong":
			if wishes := *s.settings.Load(); json.Unmarshal(f.payload, &wishes) == nil {
				s.settings.Store(&wishes)
			}
		case f.headers["type"] == "event":
			if payload, whole := parts.add(f); whole {
				// One that makes no sense would not improve by coming again.
				s.send(f.acknowledgement())
				if event := parseEvent(payload); event.Document != "" {
					deliver(event)
				}
			}
		}
	}
}

// send closes the connection if it fails, which ends serve.
func (s *socket) send(message []byte) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(2 * grace))
	if s.conn.WriteMessage(websocket.BinaryMessage, message) != nil {
		_ = s.conn.Close()
	}
}
