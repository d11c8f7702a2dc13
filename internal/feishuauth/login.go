package feishuauth

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/wikisync/wikisync/internal/fault"
)

// Prompt is what a person needs in order to approve a login.
type Prompt struct {
	URL, Code string
	Expires   time.Time
}

// Login runs the device flow: it calls show once, waits for the person to
// approve, and saves their tokens in app.LoginFile.
func Login(ctx context.Context, app App, show func(Prompt)) error {
	if err := app.needCredentials(); err != nil {
		return err
	}
	if app.LoginFile == "" {
		return fault.New(fault.Usage, "there is no config directory to keep a login in").WithHint("set HOME")
	}
	if _, err := app.loadLogin(); fault.Is(err, fault.NewerFormat) {
		return err
	}
	form := url.Values{"client_id": {app.ID}, "scope": {strings.Join(append(Scopes(), "offline_access"), " ")}}
	device, err := app.post(ctx, request{url: app.Accounts + "/oauth/v1/device_authorization", contentType: formType, body: form.Encode(), basicAuth: true})
	if err != nil {
		return err
	}
	if device.DeviceCode == "" {
		return device.refusal("cannot start a login", app.Secret).
			WithHint("check FEISHU_APP_ID and FEISHU_APP_SECRET, and that the app has the user scopes %s", form.Get("scope"))
	}
	expires := time.Now().Add(seconds(cmp.Or(device.ExpiresIn, 240)))
	show(Prompt{URL: Quote(cmp.Or(device.CompleteURI, device.URI)), Code: Quote(device.UserCode), Expires: expires})
	granted, err := app.awaitApproval(ctx, device, expires)
	if err != nil {
		return err
	}
	unlock, err := app.lockLogin(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	_, err = app.saveLogin(granted)
	return err
}

func (a App) awaitApproval(ctx context.Context, device reply, expires time.Time) (reply, error) {
	const again = "run wikisync login again, and approve it in the browser"
	interval := seconds(max(cmp.Or(device.Interval, 5), 1))
	for time.Now().Before(expires) {
		if err := Sleep(ctx, interval); err != nil {
			return reply{}, err
		}
		answer, err := a.post(ctx, a.userTokenRequest("urn:ietf:params:oauth:grant-type:device_code", "device_code", device.DeviceCode))
		switch {
		case err != nil || answer.AccessToken != "":
			return answer, err
		case answer.oauthError() == "slow_down":
			interval += 5 * time.Second
		case answer.oauthError() != "authorization_pending":
			return reply{}, answer.refusal("the login was not approved", a.Secret, device.DeviceCode).WithHint(again)
		}
	}
	return reply{}, fault.New(fault.Auth, "the login was not approved in time").WithHint(again)
}

// Logout forgets the saved login, and reports whether there was one.
func Logout(ctx context.Context, app App) (bool, error) {
	if _, err := os.Lstat(app.LoginFile); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	unlock, err := app.lockLogin(ctx)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err := os.Remove(app.LoginFile); err != nil {
		return false, fault.New(fault.Other, "cannot remove the login: %w", err).WithHint("remove that file by hand")
	}
	return true, nil
}
