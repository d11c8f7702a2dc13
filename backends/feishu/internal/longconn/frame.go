package longconn

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// The fields of a frame, which is a protocol buffer. Those up to methodField must be there even if zero.
const (
	sequenceField, logField, serviceField, methodField = 1, 2, 3, 4
	headerField, payloadField                          = 5, 8
	keyField, valueField                               = 1, 2 // of a header
)

// An event may come in maxParts frames, and maxUnfinished such events may be under way.
const maxParts, maxUnfinished = 16, 16

// frame is one message from Feishu.
type frame struct {
	headers map[string]string
	payload []byte
	// envelope is every field but the payload, which an answer repeats.
	envelope []byte
}

// eachField visits the fields of a message, with the content of those that hold bytes.
func eachField(message []byte, visit func(number protowire.Number, whole, content []byte)) error {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return protowire.ParseError(size)
		}
		var content []byte
		if kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			content, _ = protowire.ConsumeBytes(message[tag:])
		}
		visit(number, message[:size], content)
		message = message[size:]
	}
	return nil
}

func parseFrame(message []byte) (frame, error) {
	f := frame{headers: map[string]string{}}
	err := eachField(message, func(number protowire.Number, whole, content []byte) {
		if number == payloadField {
			f.payload = content
			return
		}
		if f.envelope = append(f.envelope, whole...); number == headerField {
			header := map[protowire.Number]string{}
			if eachField(content, func(number protowire.Number, _, text []byte) { header[number] = string(text) }) == nil {
				f.headers[header[keyField]] = header[valueField]
			}
		}
	})
	return f, err
}

func appendBytes(message []byte, field protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(message, field, protowire.BytesType), content)
}

func appendHeader(message []byte, key, value string) []byte {
	return appendBytes(message, headerField, appendBytes(appendBytes(nil, keyField, []byte(key)), valueField, []byte(value)))
}

func ping(service uint64) (message []byte) {
	for _, field := range [][2]uint64{{sequenceField, 0}, {logField, 0}, {serviceField, service}, {methodField, 0}} {
		message = protowire.AppendVarint(protowire.AppendTag(message, protowire.Number(field[0]), protowire.VarintType), field[1])
	}
	return appendHeader(message, "type", "ping")
}

// acknowledgement keeps Feishu from sending the event again. biz_rt is the milliseconds that it took.
func (f frame) acknowledgement() []byte {
	return appendBytes(appendHeader(slices.Clone(f.envelope), "biz_rt", "0"), payloadField, []byte(`{"code":200,"headers":null,"data":null}`))
}

// unfinished holds, by message id, the parts of events that come in several frames.
type unfinished map[string][][]byte

// add returns the whole payload once its last part has come.
func (u unfinished) add(f frame) (payload []byte, whole bool) {
	id := f.headers["message_id"]
	count, _ := strconv.Atoi(f.headers["sum"])
	at, _ := strconv.Atoi(f.headers["seq"])
	if count <= 1 {
		return f.payload, true
	}
	if count > maxParts || at < 0 || at >= count {
		return nil, false
	}
	if len(u[id]) != count {
		if len(u) >= maxUnfinished {
			clear(u) // Feishu sends again what was not acknowledged
		}
		u[id] = make([][]byte, count)
	}
	if u[id][at] = f.payload; slices.ContainsFunc(u[id], func(part []byte) bool { return part == nil }) {
		return nil, false
	}
	defer delete(u, id)
	return bytes.Join(u[id], nil), true
}

// parseEvent leaves Document empty for an event that is of no use.
func parseEvent(payload []byte) (event Event) {
	type operator struct {
		ID string `json:"open_id"`
	}
	var body struct {
		Header struct {
			Type string `json:"event_type"`
		} `json:"header"`
		Event struct {
			Token     string     `json:"file_token"`
			Operator  operator   `json:"operator_id"`
			Operators []operator `json:"operator_id_list"`
		} `json:"event"`
	}
	_ = json.Unmarshal(payload, &body)
	switch body.Header.Type {
	case "drive.file.edit_v1", "drive.file.title_updated_v1", "drive.file.trashed_v1", "drive.file.deleted_v1":
		event.Document = body.Event.Token
	}
	for _, operator := range append(body.Event.Operators, body.Event.Operator) {
		if operator.ID != "" {
			event.Editors = append(event.Editors, operator.ID)
		}
	}
	return event
}
