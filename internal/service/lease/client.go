// Package lease chooses, through etcd, the one node that bridges each bundle, and keeps what
// that node leaves for the next. A daemon is a Member, and a command a Visitor. docs/fleet.md is its manual.
package lease

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	etcd "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/wikisync/wikisync/internal/base/fault"
	"github.com/wikisync/wikisync/internal/service/config"
)

const (
	retryPause = 50 * time.Millisecond
	// triesPerLease is how often a request without an answer is sent again, each time to the next member.
	triesPerLease = 12
	// A connection to a frozen member is dropped after a ping goes unanswered. gRPC pings no more often than this.
	pingEvery, pingTimeout = 10 * time.Second, 3 * time.Second
)

// client is a connection to the members of one etcd.
type client struct {
	*etcd.Client
	cluster config.Cluster
	keys    keys
	// lastFailure is gRPC's own account, which etcd's client replaces with "deadline exceeded".
	lastFailure atomic.Pointer[string]
}

// CheckSecrets says why the credentials of a cluster cannot be used, or returns nil. It makes no call.
func CheckSecrets(cluster config.Cluster) error {
	_, err := credentials(cluster)
	return err
}

func credentials(cluster config.Cluster) (c etcd.Config, err error) {
	c.Username = cluster.Username
	if c.Password, err = cluster.Password.Read(); err != nil || !cluster.UsesTLS() {
		return c, err
	}
	c.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	if cluster.CA != "" {
		ca, err := cluster.CA.Read()
		if err != nil {
			return c, err
		}
		if c.TLS.RootCAs = x509.NewCertPool(); !c.TLS.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return c, fault.New(fault.Auth, "cluster.ca: %s holds no certificate", cluster.CA).WithHint("give it the PEM certificate of the authority that signed etcd's")
		}
	}
	if cluster.Cert != "" {
		c.TLS.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate(cluster) }
		_, err = certificate(cluster)
	}
	return c, err
}

// certificate is read for each connection, so that a renewed one needs no restart.
func certificate(cluster config.Cluster) (*tls.Certificate, error) {
	cert, err := cluster.Cert.Read()
	if err != nil {
		return nil, err
	}
	key, err := cluster.Key.Read()
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(cert), []byte(key))
	if err != nil {
		return nil, fault.New(fault.Auth, "cluster.cert and cluster.key: %w", err).WithHint("give them a PEM certificate and its unencrypted key")
	}
	return &pair, nil
}

// dial reads the secrets anew. ctx bounds only the logging in.
func dial(ctx context.Context, cluster config.Cluster) (*client, error) {
	settings, err := credentials(cluster)
	if err != nil {
		return nil, err
	}
	c := &client{cluster: cluster, keys: keys(cluster.Prefix)}
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)()
	settings.Context, settings.Endpoints, settings.Logger = lifetime, cluster.Etcd, zap.NewNop()
	settings.DialKeepAliveTime, settings.DialKeepAliveTimeout = pingEvery, pingTimeout
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 2*retryPause, c.lease()/beats
	settings.DialOptions = []grpc.DialOption{
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: pingEvery}),
		grpc.WithChainUnaryInterceptor(c.noteFailure),
	}
	if c.Client, err = etcd.New(settings); err != nil {
		return nil, c.explain(err)
	}
	return c, nil
}

func (c *client) lease() time.Duration { return c.cluster.Lease.Duration }

func (c *client) noteFailure(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	err := invoke(ctx, method, request, reply, conn, options...)
	if err == nil {
		c.lastFailure.Store(nil)
	} else if message := status.Convert(err).Message(); !strings.Contains(message, "context ") {
		c.lastFailure.Store(&message)
	}
	return err
}

// call repeats a request until etcd answers it or ctx ends. A slow try may be with a frozen member, or only on a busy
// machine, so the next starts beside it, and the first answer counts. Each must be harmless at any later time.
func call[T any](ctx context.Context, c *client, try func(context.Context) (T, error)) (answer T, err error) {
	type result struct {
		answer T
		err    error
	}
	var tries sync.WaitGroup
	ctx, cancel := context.WithCancel(etcd.WithRequireLeader(ctx))
	defer func() {
		cancel()
		if tries.Wait(); err != nil {
			err = c.explain(err)
		}
	}()
	results, began, next := make(chan result), time.Now(), time.NewTimer(0)
	for {
		select {
		case <-next.C:
			tries.Go(func() {
				answer, err := try(ctx)
				select {
				case results <- result{answer, err}:
				case <-ctx.Done():
				}
			})
			next.Reset(max(c.lease()/triesPerLease, time.Since(began)/4))
		case r := <-results:
			if r.err == nil || isRefusal(r.err) {
				return r.answer, r.err
			}
			next.Reset(retryPause)
		case <-ctx.Done():
			return answer, ctx.Err()
		}
	}
}

func codeOf(err error) codes.Code {
	if known, ok := errors.AsType[rpctypes.EtcdError](err); ok {
		return known.Code()
	}
	return status.Code(err)
}

// isRefusal reports whether another try would get the same answer.
func isRefusal(err error) bool {
	switch codeOf(err) {
	case codes.InvalidArgument, codes.PermissionDenied, codes.NotFound, codes.FailedPrecondition, codes.OutOfRange, codes.Unimplemented:
		return true
	}
	return errors.Is(err, rpctypes.ErrNoSpace)
}

func (c *client) explain(err error) error {
	where := strings.Join(c.cluster.Etcd, ", ")
	switch {
	case errors.Is(err, rpctypes.ErrAuthFailed), errors.Is(err, rpctypes.ErrUserEmpty), errors.Is(err, rpctypes.ErrPermissionDenied):
		return fault.New(fault.Auth, "etcd at %s refuses this node: %w", where, err).
			WithHint("set username and password in [cluster], and let that user read and write the prefix %s", c.cluster.Prefix)
	case errors.Is(err, rpctypes.ErrNoSpace):
		return fault.New(fault.Unreachable, "etcd at %s is full", where).WithHint("compact and defragment it, run etcdctl alarm disarm, and turn on its auto-compaction")
	case isRefusal(err):
		return fault.New(fault.Unreachable, "etcd at %s refuses a request: %w", where, err).WithHint("check that it is etcd 3.4 or later, with its default limits, and read its log")
	}
	why := "it does not answer"
	if last := c.lastFailure.Load(); last != nil {
		why = *last
		if _, cause, wrapped := strings.Cut(why, "desc = "); wrapped {
			why = strings.Trim(cause, `"`)
		}
	}
	return fault.New(fault.Unreachable, "etcd at %s is out of reach: %s", where, why).
		WithHint("check that most of its members run, and the network and certificates; until then only the first remote syncs")
}

// commit is a transaction through call.
func (c *client) commit(ctx context.Context, conditions []etcd.Cmp, then []etcd.Op, otherwise ...etcd.Op) (*etcd.TxnResponse, error) {
	return call(ctx, c, func(ctx context.Context) (*etcd.TxnResponse, error) {
		return c.Txn(ctx).If(conditions...).Then(then...).Else(otherwise...).Commit()
	})
}

// get is a linearizable read through call.
func (c *client) get(ctx context.Context, key string, options ...etcd.OpOption) (*etcd.GetResponse, error) {
	return call(ctx, c, func(ctx context.Context) (*etcd.GetResponse, error) { return c.Get(ctx, key, options...) })
}
