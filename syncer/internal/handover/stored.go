package handover

import (
	"encoding/json"
	"strings"

	"github.com/wikisync/wikisync/internal/base/fault"
)

// This file is the format of what a fleet stores. Keys sort in the order in which they must be written: the head
// disowns the last folder's ledger, and an upload is forgotten only after the ancestor that it led to is there.
const (
	format         = 1
	headKey        = "#head"
	ancestorKeys   = "ancestor/"
	unfinishedKeys = "unfinished/"
)

type head struct {
	Version int `json:"version"`
	// Mark is new each time that something is stored.
	Mark string `json:"mark"`
	// Bridged has the ids of the remotes but the first, and Joined those with which a run has gone through.
	Bridged []string `json:"bridged"`
	Joined  []string `json:"joined,omitempty"`
}

func decodeHead(value []byte) (h head, err error) {
	if value == nil {
		return h, nil
	}
	if err = decode(headKey, value, &h); h.Version > format {
		return h, fault.New(fault.NewerFormat, "the fleet's data has format %d, and this wikisync reads up to %d", h.Version, format).WithHint("upgrade wikisync")
	}
	return h, err
}

func decode(key string, value []byte, into any) error {
	if err := json.Unmarshal(value, into); err != nil {
		return fault.New(fault.Damaged, "the fleet's key %q cannot be read: %w", key, err).WithHint("delete that key from etcd")
	}
	return nil
}

func encode(value any) []byte {
	encoded, _ := json.Marshal(value) // these types cannot fail
	return encoded
}

func keyOf(kind, remoteID, path string) string { return kind + remoteID + "/" + path }

func pathOf(key, kind, remoteID string) (string, bool) {
	return strings.CutPrefix(key, keyOf(kind, remoteID, ""))
}
