package longconn

import (
	"context"
	"encoding/hex"
	"errors"
	"maps"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/wikisync/wikisync/backends/feishu/internal/feishuauth"
	"github.com/wikisync/wikisync/internal/testkit"
)

func TestAttemptsThatKeepFailingSlowToOneAnHour(t *testing.T) {
	var attempts atomic.Int64
	dial := feishuauth.Dial
	defer func() { feishuauth.Dial = dial }()
	feishuauth.Dial = func(context.Context, string, string) (net.Conn, error) {
		attempts.Add(1)
		return nil, errors.New("refused")
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 24*time.Hour)
		defer cancel()
		new(connection).run(ctx, feishuauth.App{API: "http://127.0.0.1", Secret: "secret"})
	})
	if n := attempts.Load(); n < 24 || n > 36 {
		t.Errorf("%d attempts in a day", n)
	}
}

// The encoder of Feishu's SDK, v3.13.0, wrote these.
const (
	sdkPing  = "08001000180720002a0c0a0474797065120470696e6732003a004a00"
	sdkEvent = "08ac0210808080808020180720012a0d0a047479706512056576656e742a0f0a0a6d6573736167655f696412016d32046a736f6e3a017442027b7d4a014c"
	sdkAck   = "08ac0210808080808020180720012a0d0a047479706512056576656e742a0f0a0a6d6573736167655f696412016d2a0b0a0662697a5f727412013032046a736f6e3a0174" +
		"42277b22636f6465223a3230302c2268656164657273223a6e756c6c2c2264617461223a6e756c6c7d4a014c"
)

func TestFramesHoldWhatTheSDKsDo(t *testing.T) {
	decode := func(text string) []byte {
		message, err := hex.DecodeString(text)
		testkit.Must(t, err)
		return message
	}
	// The order of fields means nothing, and nor does an empty text.
	fields := func(message []byte) (all []string) {
		testkit.Must(t, eachField(message, func(_ protowire.Number, whole, content []byte) {
			if content == nil || len(content) > 0 {
				all = append(all, hex.EncodeToString(whole))
			}
		}))
		return slices.Sorted(slices.Values(all))
	}
	f, err := parseFrame(decode(sdkEvent))
	if err != nil || string(f.payload) != "{}" || !maps.Equal(f.headers, map[string]string{"type": "event", "message_id": "m"}) {
		t.Errorf("read %+v, %v", f, err)
	}
	for want, got := range map[string][]byte{sdkPing: ping(7), sdkAck: f.acknowledgement()} {
		if !slices.Equal(fields(got), fields(decode(want))) {
			t.Errorf("wrote %x, want %s", got, want)
		}
	}
	if _, err := parseFrame(decode(strings.TrimSuffix(sdkEvent, "4c"))); err == nil {
		t.Error("a frame that was cut short was read")
	}
}

func TestAnEventMayComeInParts(t *testing.T) {
	parts := unfinished{}
	for i, c := range []struct{ id, sum, seq, payload, want string }{
		{"a", "2", "1", "end", ""}, {"b", "1", "0", "whole", "whole"}, {"a", "2", "2", "beyond", ""}, {"a", "2", "-1", "before", ""},
		{"c", "9999999999", "0", "too many", ""}, {"a", "2", "0", "start ", "start end"},
	} {
		got, whole := parts.add(frame{headers: map[string]string{"message_id": c.id, "sum": c.sum, "seq": c.seq}, payload: []byte(c.payload)})
		if string(got) != c.want || whole != (c.want != "") {
			t.Errorf("frame %d gave %q, want %q", i, got, c.want)
		}
	}
	if len(parts) > 0 {
		t.Errorf("%q is left", parts)
	}
}
