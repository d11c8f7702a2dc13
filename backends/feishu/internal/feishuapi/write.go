package feishuapi

import (
	"bytes"
	"cmp"
	"context"
	"hash/adler32"
	"io"
	"net/http"
	"strconv"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkdrive "github.com/larksuite/oapi-sdk-go/v3/service/drive/v1"

	"github.com/wikisync/wikisync/internal/base/stream"
)

const (
	// MaxSingleUpload is the size above which a file goes up in blocks.
	MaxSingleUpload = 20 << 20

	uploadScope = "drive:file:upload"
	parentType  = "explorer"
)

// Upload is the content and place of a file.
type Upload struct {
	Folder, Name string
	// Replace is the token of the file to overwrite; empty creates one.
	Replace string
	Content stream.Content
}

type uploadReply struct {
	Token       string `json:"file_token"`
	Version     text   `json:"version"`
	DataVersion text   `json:"data_version"`
}

func (r *uploadReply) complete() bool { return r.Token != "" }

type prepareReply struct {
	ID        string `json:"upload_id"`
	BlockSize int    `json:"block_size"`
}

func (r *prepareReply) complete() bool { return r.ID != "" && r.BlockSize > 0 }

func checksum(data []byte) *string {
	return new(strconv.FormatUint(uint64(adler32.Checksum(data)), 10))
}

// Upload stores a file. The version may be empty. It never repeats a request
// that MayHaveLanded: the caller must look first.
func (c *Client) Upload(ctx context.Context, up Upload) (token, version string, err error) {
	info := larkdrive.FileUploadInfo{FileName: &up.Name, ParentType: new(parentType), ParentNode: &up.Folder, Size: new(int(up.Content.Size))}
	if up.Replace != "" {
		info.FileToken = &up.Replace
	}
	send := c.uploadWhole
	if up.Content.Size > MaxSingleUpload {
		send = c.uploadBlocks
	}
	attempt := func() (uploadReply, error) {
		content, err := up.Content.Open()
		if err != nil {
			return uploadReply{}, local(err)
		}
		defer content.Close()
		return send(ctx, info, content)
	}
	reply, err := attempt()
	if up.Content.Size > MaxSingleUpload && failureOf(err).code == codeUploadExpired {
		reply, err = attempt()
	}
	return reply.Token, string(cmp.Or(reply.Version, reply.DataVersion)), err
}

// take reads what one request sends, beforehand: its checksum goes first, and content that fails must not land.
func take(content io.Reader, size int) ([]byte, error) {
	data := make([]byte, size)
	_, err := io.ReadFull(content, data)
	return data, local(err)
}

func (c *Client) uploadWhole(ctx context.Context, info larkdrive.FileUploadInfo, content io.Reader) (uploadReply, error) {
	data, err := take(content, *info.Size)
	if err != nil {
		return uploadReply{}, err
	}
	return call[uploadReply](ctx, c, operation{what: "upload a file", folder: info.ParentNode, transfer: true, scope: uploadScope, once: true, upload: data,
		send: func(ctx context.Context, token larkcore.RequestOptionFunc) error {
			body := &larkdrive.UploadAllFileReqBody{
				FileName: info.FileName, ParentType: info.ParentType, ParentNode: info.ParentNode, Size: info.Size,
				FileToken: info.FileToken, Checksum: checksum(data), File: bytes.NewReader(standIn),
			}
			_, err := c.drive.File.UploadAll(ctx, larkdrive.NewUploadAllFileReqBuilder().Body(body).Build(), token)
			return err
		}})
}

func (c *Client) uploadBlocks(ctx context.Context, info larkdrive.FileUploadInfo, content io.Reader) (uploadReply, error) {
	plan, err := call[prepareReply](ctx, c, operation{what: "start an upload", folder: info.ParentNode, transfer: true, scope: uploadScope,
		send: typed(c.drive.File.UploadPrepare, larkdrive.NewUploadPrepareFileReqBuilder().FileUploadInfo(&info).Build())})
	blocks := 0
	for left := *info.Size; err == nil && left > 0; blocks++ {
		var block []byte
		if block, err = take(content, min(plan.BlockSize, left)); err != nil {
			break
		}
		left -= len(block)
		_, err = call[struct{}](ctx, c, operation{what: "upload a block", transfer: true, scope: uploadScope, upload: block,
			send: func(ctx context.Context, token larkcore.RequestOptionFunc) error {
				body := &larkdrive.UploadPartFileReqBody{UploadId: &plan.ID, Seq: &blocks, Size: new(len(block)), Checksum: checksum(block), File: bytes.NewReader(standIn)}
				_, err := c.drive.File.UploadPart(ctx, larkdrive.NewUploadPartFileReqBuilder().Body(body).Build(), token)
				return err
			}})
	}
	if err != nil {
		return uploadReply{}, err
	}
	body := &larkdrive.UploadFinishFileReqBody{UploadId: &plan.ID, BlockNum: &blocks}
	return call[uploadReply](ctx, c, operation{what: "finish an upload", transfer: true, scope: uploadScope, once: true,
		send: typed(c.drive.File.UploadFinish, larkdrive.NewUploadFinishFileReqBuilder().Body(body).Build())})
}

// CreateFolder returns the new folder's token. Like Upload, it does not repeat itself.
func (c *Client) CreateFolder(ctx context.Context, parent, name string) (string, error) {
	body := &larkdrive.CreateFolderFileReqBody{Name: &name, FolderToken: &parent}
	reply, err := call[tokenReply](ctx, c, operation{what: "create a folder", folder: &parent, transfer: true, scope: "space:folder:create", once: true,
		send: typed(c.drive.File.CreateFolder, larkdrive.NewCreateFolderFileReqBuilder().Body(body).Build())})
	return reply.Token, err
}

// Rename gives a file or folder another name.
func (c *Client) Rename(ctx context.Context, entry Entry, name string) error {
	_, err := call[struct{}](ctx, c, operation{what: "rename a file", scope: uploadScope, send: c.untyped(larkcore.ApiReq{
		HttpMethod: http.MethodPatch, ApiPath: "/open-apis/drive/v1/files/:token", PathParams: larkcore.PathParams{"token": entry.Token},
		QueryParams: larkcore.QueryParams{"type": {entry.Type}}, Body: map[string]string{"new_title": name},
	})})
	return err
}

// Move puts an entry in another folder.
func (c *Client) Move(ctx context.Context, entry Entry, folder string) error {
	body := &larkdrive.MoveFileReqBody{Type: &entry.Type, FolderToken: &folder}
	op := operation{what: "move a file", folder: &folder, transfer: true, move: true, scope: "space:document:move",
		send: typed(c.drive.File.Move, larkdrive.NewMoveFileReqBuilder().FileToken(entry.Token).Body(body).Build())}
	return c.WhileLocked(ctx, func() error { return c.runTask(ctx, entry, op) })
}

// WhileLocked repeats do, a few times, for as long as it fails as Locked.
func (c *Client) WhileLocked(ctx context.Context, do func() error) error {
	for attempt := 1; ; attempt++ {
		if err := do(); KindOf(err) != Locked || attempt == Attempts {
			return err
		}
		if err := c.Backoff(ctx, attempt+1); err != nil {
			return err
		}
	}
}

// Trash sends an entry, with all that it holds, to the recycle bin. It does not
// repeat itself, since the caller's check would be out of date by then.
func (c *Client) Trash(ctx context.Context, entry Entry) error {
	op := operation{what: "delete a file", transfer: true, scope: "space:document:delete", once: true,
		send: typed(c.drive.File.Delete, larkdrive.NewDeleteFileReqBuilder().FileToken(entry.Token).Type(entry.Type).Build())}
	err := c.runTask(ctx, entry, op)
	if IsMissing(err) {
		return c.explain(op, &failure{kind: Unclear, words: failureOf(err).words})
	}
	return err
}

type taskReply struct {
	ID     text   `json:"task_id"`
	Status string `json:"status"`
}

func (*taskReply) complete() bool { return true }

// runTask carries out op, which for a folder finishes in the background.
func (c *Client) runTask(ctx context.Context, entry Entry, op operation) error {
	if entry.Type != TypeFolder {
		_, err := call[struct{}](ctx, c, op)
		return err
	}
	task, err := call[taskReply](ctx, c, op)
	if err != nil || task.ID == "" {
		return err
	}
	check := operation{what: op.what, scope: metadataScope,
		send: typed(c.drive.File.TaskCheck, larkdrive.NewTaskCheckFileReqBuilder().TaskId(string(task.ID)).Build())}
	for n := 1; n <= busyAttempts; n++ {
		if err := c.Backoff(ctx, n); err != nil {
			return err
		}
		state, err := call[taskReply](ctx, c, check)
		if err != nil || state.Status == "success" {
			return err
		}
		if state.Status == "fail" || state.Status == "failed" {
			return c.explain(op, &failure{kind: Locked, words: "the task failed"})
		}
	}
	return c.explain(op, &failure{kind: Unclear, words: "the task is still running"})
}
