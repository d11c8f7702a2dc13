package pack

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/binary"
	"io"
	"slices"
	"sort"

	"github.com/wikisync/wikisync/backends/git/internal/object"
)

const (
	indexSignature = "\xfftOc\x00\x00\x00\x02"
	indexHeader    = len(indexSignature) + 256*4
	idSize         = len(object.ID{})
	farOffset      = 1 << 31
)

// placed says where in a pack an object is.
type placed struct {
	id     object.ID
	crc    uint32
	offset int64
}

// writeIndex writes a version 2 index, which lists a repeated object once. It sorts objects.
func writeIndex(w io.Writer, objects []placed, packSum object.ID) error {
	slices.SortFunc(objects, func(a, b placed) int { return cmp.Or(bytes.Compare(a.id[:], b.id[:]), cmp.Compare(a.offset, b.offset)) })
	objects = slices.CompactFunc(objects, func(a, b placed) bool { return a.id == b.id })
	data := append(make([]byte, 0, indexHeader+len(objects)*(idSize+8)+2*trailerSize), indexSignature...)
	for first := range 256 {
		data = binary.BigEndian.AppendUint32(data, uint32(sort.Search(len(objects), func(i int) bool { return int(objects[i].id[0]) > first })))
	}
	for i := range objects {
		data = append(data, objects[i].id[:]...)
	}
	for _, o := range objects {
		data = binary.BigEndian.AppendUint32(data, o.crc)
	}
	var far []byte
	for _, o := range objects {
		if o.offset >= farOffset {
			o.offset, far = farOffset+int64(len(far)/8), binary.BigEndian.AppendUint64(far, uint64(o.offset))
		}
		data = binary.BigEndian.AppendUint32(data, uint32(o.offset))
	}
	data = append(append(data, far...), packSum[:]...)
	sum := sha1.Sum(data)
	_, err := w.Write(append(data, sum[:]...))
	return err
}

// maxKept is the most objects for which an index keeps what it has read, at 24 bytes each.
const maxKept = 1 << 18

// index reads only the parts of an index file that lookups need.
type index struct {
	file io.ReaderAt
	ends [256]uint32
	// buckets holds the IDs that share a first byte, followed by their offsets.
	buckets [256][]byte
	// extents is read once Stored needs it.
	extents []extent
}

func readIndex(file io.ReaderAt, size int64) (*index, error) {
	var head [indexHeader]byte
	if _, err := file.ReadAt(head[:], 0); err != nil || !bytes.HasPrefix(head[:], []byte(indexSignature)) {
		return nil, damaged("its index has no header")
	}
	x := &index{file: file}
	_, _ = binary.Decode(head[len(indexSignature):], binary.BigEndian, x.ends[:]) // the sizes match
	if !slices.IsSorted(x.ends[:]) || size < x.table(idSize+8)+2*trailerSize {
		return nil, damaged("its index is cut short")
	}
	return x, nil
}

// table returns where a table starts, given the bytes per object before it.
func (x *index) table(before int) int64 {
	return int64(indexHeader) + int64(before)*int64(x.ends[255])
}

// find returns an object's offset, or zero.
func (x *index) find(id object.ID) (int64, error) {
	var start int64
	if id[0] > 0 {
		start = int64(x.ends[id[0]-1])
	}
	count := int(int64(x.ends[id[0]]) - start)
	bucket := x.buckets[id[0]]
	if bucket == nil {
		bucket = make([]byte, count*(idSize+4))
		_, idsErr := x.file.ReadAt(bucket[:count*idSize], x.table(0)+start*int64(idSize))
		if _, err := x.file.ReadAt(bucket[count*idSize:], x.table(idSize+4)+4*start); err != nil || idsErr != nil {
			return 0, cmp.Or(idsErr, err)
		}
		if x.ends[255] <= maxKept {
			x.buckets[id[0]] = bucket
		}
	}
	i, found := sort.Find(count, func(i int) int { return bytes.Compare(id[:], bucket[i*idSize:][:idSize]) })
	if !found {
		return 0, nil
	}
	offset := int64(binary.BigEndian.Uint32(bucket[count*idSize+4*i:]))
	if offset < farOffset {
		return offset, nil
	}
	var field [8]byte
	_, err := x.file.ReadAt(field[:], x.table(idSize+8)+8*(offset-farOffset))
	return int64(binary.BigEndian.Uint64(field[:])), err
}
