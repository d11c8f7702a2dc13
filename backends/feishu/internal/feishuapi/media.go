package feishuapi

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"net/http"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"

	"github.com/wikisync/wikisync/internal/base/stream"
)

// UploadImage stores an image of at most MaxSingleUpload bytes for one Picture, which shows it only
// after an Update with the token returned. Repeating it is harmless, as an unused upload shows nowhere.
func (c *Client) UploadImage(ctx context.Context, document, picture, name string, data []byte) (token string, err error) {
	op := operation{what: "upload an image", scope: "docs:document.media:upload", wiki: true, transfer: true, upload: data}
	if len(data) > MaxSingleUpload {
		return "", c.explain(op, &failure{kind: TooLarge, words: "it is over 20 MiB"})
	}
	if data == nil {
		op.upload = []byte{}
	}
	extra, _ := json.Marshal(map[string]string{"drive_route_token": document})
	op.send = func(ctx context.Context, token larkcore.RequestOptionFunc) error {
		body := &larkdrive.UploadAllMediaReqBody{FileName: &name, ParentType: new("docx_image"), ParentNode: &picture,
			Size: new(len(data)), Checksum: checksum(data), Extra: new(string(extra)), File: bytes.NewReader(standIn)}
		_, err := c.drive.Media.UploadAll(ctx, larkdrive.NewUploadAllMediaReqBuilder().Body(body).Build(), token)
		return err
	}
	reply, err := call[uploadReply](ctx, c, op)
	return reply.Token, err
}

// DownloadImage returns the whole of a Picture's file, or ErrTooLarge if that is over limit.
func (c *Client) DownloadImage(ctx context.Context, token string, limit int64) ([]byte, error) {
	request := func(into *download) operation {
		into.image = true
		return operation{what: "download an image", scope: "docs:document.media:download", wiki: true, transfer: true, file: into,
			send: typed(c.drive.Media.Download, larkdrive.NewDownloadMediaReqBuilder().FileToken(token).Build(), into.options()...)}
	}
	var image stream.Buffer
	err := c.downloadWhole(ctx, limit, &image, request, func(got download) (int64, error) {
		if got.length <= 0 && marksItsEnd(image.Bytes()) {
			return got.received, nil
		}
		return c.statedLength(ctx, request, got)
	})
	if err != nil {
		return nil, err
	}
	return image.Bytes(), nil
}

// marksItsEnd reports whether data ends where its format says. An image has no history to give its length.
func marksItsEnd(data []byte) bool {
	switch http.DetectContentType(data) {
	case "image/png":
		return bytes.HasSuffix(data, []byte("IEND\xae\x42\x60\x82"))
	case "image/jpeg":
		return bytes.HasSuffix(data, []byte{0xff, 0xd9})
	case "image/gif":
		return bytes.HasSuffix(data, []byte{0, ';'})
	case "image/webp":
		return int64(binary.LittleEndian.Uint32(data[4:]))+8 == int64(len(data))
	}
	return false
}
