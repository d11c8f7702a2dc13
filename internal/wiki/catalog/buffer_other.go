//go:build !linux

package catalog

func newBuffer(size int64) []byte { return make([]byte, size) }
