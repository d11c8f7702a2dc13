package pack

const (
	generationBytes = 4 << 20
	entryOverhead   = 100
)

// baseCache keeps the objects that deltas were last built on, in two
// generations. An object of any size is kept for a turn, since the next delta
// of a chain needs it.
type baseCache struct {
	young, old map[position]base
	bytes      int
}

func (c *baseCache) get(at position) (base, bool) {
	hit, ok := c.young[at]
	if !ok {
		if hit, ok = c.old[at]; ok {
			delete(c.old, at)
			c.put(at, hit)
		}
	}
	return hit, ok
}

func (c *baseCache) put(at position, value base) {
	if c.young == nil || c.bytes > generationBytes {
		release(c.old)
		c.young, c.old, c.bytes = map[position]base{}, c.young, 0
	}
	c.young[at] = value
	if c.bytes += len(value.data) + entryOverhead; value.file != nil {
		c.bytes += generationBytes
	}
}

func release(generation map[position]base) {
	for _, made := range generation {
		made.release()
	}
}
