//go:build !unix

package sim

// refuseWrites cannot be done here, so a full disk spares the ledger.
func refuseWrites(string) {}
